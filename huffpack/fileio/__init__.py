"""How data meets files: sources and sinks, output that appears whole, and the checks that keep an input safe."""

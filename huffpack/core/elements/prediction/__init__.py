"""What the methods that predict images and signals share, and the choice among them."""

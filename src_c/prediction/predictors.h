/* What the kernels of prediction are given. docs/format-prediction.md defines the terms. */
#ifndef HP_PREDICTORS_H
#define HP_PREDICTORS_H

#include "../bits.h"

enum {
    HP_LANES = 32,
    HP_SKEW = 2,           /* steps by which a row of an image lags behind the one above it */
    HP_STRIDE = 48,        /* cells from a step to the next: its lanes, and before them the two rows above */
    HP_MOST_ORDER = 32,    /* of a signal's predictor */
    HP_LEAD = 32,          /* steps of zeros before the cells of each layer */
    HP_MOST_FEATURES = 20, /* of a pixel */
    HP_OWN_FEATURES = 8,   /* of those, in its own layer */
    HP_DIRECTIONS = 3,
    HP_MOST_WEIGHTS = HP_DIRECTIONS * HP_OWN_FEATURES,
    HP_MOST_ROWS = HP_MOST_FEATURES + 1, /* of samples: what is predicted, and each feature */
    HP_SAMPLE_ROW = 11 * HP_LANES,       /* floats in each. All rows fit the first-level cache, in different sets */
    HP_SHARES = 16,        /* a guide's shares are fractions of this */
    HP_MOST_PLANES = 3,    /* bytes of low bits in a residual */
    HP_MIX_FRACTION = 8,   /* bits, in the weights of channels */
};

/* The n elements of a layer, in rows. Lane l of step t is cell t * HP_STRIDE + l. A layer has room for whole multiples
 * of HP_LANES steps, at least one more than it uses, and HP_LEAD before them. */
typedef struct {
    int32_t n, columns;
    int32_t pitch; /* steps that a lane spends on a row: at least HP_LANES; in an image, HP_SKEW * (HP_LANES + 1) */
    int32_t skew;  /* HP_SKEW for an image; 0 for a signal, whose elements are signed */
    int32_t steps;
    size_t layer_cells; /* from a layer to the next */
} hp_grid;

typedef struct {
    unsigned layers; /* before this one, that it is predicted from: 0 to 2 */
    unsigned fraction;
    int32_t top;
    uint32_t edge_weight, weights[HP_MOST_WEIGHTS];
} hp_image;

typedef struct {
    int32_t classes, most_shift, inertia;
    uint32_t shares[4];     /* left, above, above right, and the layer before */
    uint32_t *activity;     /* cells, which the kernel fills */
    const uint32_t *before; /* the activity of the layer before. It may be `activity`, which is then overwritten */
} hp_guide;

/* HP_LANES bytes for each step. */
typedef struct {
    uint8_t *symbols, *shifts, *classes;
} hp_symbols;

typedef struct {
    uint64_t least[2], most[2]; /* of the elements as they are, and with their highest bit flipped */
    uint64_t changing;          /* the bits that are not the same in all */
} hp_extent;

#endif

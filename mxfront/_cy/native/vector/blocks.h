/* Successive tiles of Winograd's method, with their inputs transformed.
 *
 * Tiles that lie one behind the other along z form a line, and share their inputs: each plane under
 * a line is transformed once, into a slot. A tile reads as many successive slots as z has taps.
 */
#ifndef MX_BLOCKS_H
#define MX_BLOCKS_H

#include "boxes.h"
#include "tiles.h"

#define read_block OWN(mx_read_block)
#define winograd_weight_gradient OWN(mx_winograd_weight_gradient)

/* What was seen of a slot's inputs. */
typedef struct {
    float peak;   /* The largest magnitude. */
    bool is_even; /* No window is far below that. */
} level;

typedef struct {
    const mx_convolution *shape;
    const float *data, *zeros;
    mx_size first, count;        /* Tiles. */
    mx_size lines, length, slots; /* The last two are a line's tiles and slots. */
    /* The inputs are (band of channels, position, slot, channel of the band). */
    float *inputs;
    mx_size band, stride; /* The channels of a band, and the floats of a position. */
    level *levels;        /* For each slot, or NULL. */
} block;

INLINE mx_size positions_of(const mx_convolution *s) { return (side_of(s) + 2) * (side_of(s) + 2); }

/* Cut the tiles into blocks of at most so many, whose number suits the workers. */
INLINE boxes blocks_of(const mx_convolution *s, mx_size most, int workers) {
    mx_size tiles = tile_count(s), count = rounded_up(divided_up(tiles, most), workers);
    return boxes_of((mx_size[]){1, 1, tiles / s->z.places, s->z.places}, divided_up(tiles, count));
}

/* Make a block that of a box. The first is the largest. */
INLINE void move_block(block *b, const boxes *all, mx_size index) {
    box tiles = box_at(all, index);
    b->first = tiles.start, b->count = tiles.size;
    b->lines = tiles.count[2], b->length = tiles.count[3];
    b->slots = (b->length - 1) * b->shape->z.stride + b->shape->z.kernel;
}

INLINE mx_size slot_of(const block *b, mx_size tile) {
    if (b->slots == 1) return tile;
    return tile / b->length * b->slots + tile % b->length * b->shape->z.stride;
}

INLINE mx_size inputs_size(const block *b) {
    return divided_up(b->shape->channels, b->band) * positions_of(b->shape) * b->stride;
}

/* Transform the inputs, on all threads. */
void read_block(const block *b);

int winograd_weight_gradient(const mx_convolution_gradient_args *args);

#endif

/* Where each element of a tensor lies, byte for byte as in ttnn.
 *
 * The padded tensor, its leading dimensions folded together, is cut into chunks: shards, or single pages if it is
 * interleaved. Chunks are numbered row-major and dealt to the banks in turn, and hold their pages row-major. */
#ifndef TT_GRAPH_LAYOUT_H
#define TT_GRAPH_LAYOUT_H

#include "graph/nest.h"
#include "graph/sharding.h"

typedef struct tt_layout {
    tt_type type;
    uint32_t rank;               /* of the next two; at least 2 */
    uint32_t view[TT_MAX_RANK];  /* the padded, folded shape */
    uint32_t chunk[TT_MAX_RANK]; /* in elements */
    uint32_t page_height, page_width;
    uint64_t page_bytes, page_stride;
    uint64_t chunk_count, chunk_bytes; /* sizes too large for any bank are capped, not wrapped */
} tt_layout;

/* `config` is interleaved, or has a shard_spec. Each page starts on a multiple of `alignment`. */
tt_layout tt_layout_make(const tt_type *type, const tt_memory_config *config, uint32_t alignment);

uint64_t tt_layout_bank_bytes(const tt_layout *layout, uint32_t banks);
uint32_t tt_layout_page_count(const tt_layout *layout);

/* The steps below each turn the coordinates from `first` on, TT_FROM or TT_TO, into the next kind. */

/* From an index into the tensor, which may reach into the padding, or from a row-major position, to the view. */
void tt_layout_view_index(const tt_layout *layout, tt_nests *nests, uint32_t first);
void tt_layout_view_position(const tt_layout *layout, tt_nests *nests, uint32_t first);

/* From the view to these. In a tile, the byte is the tile's first; in row-major layout, row and column are 0. */
enum { TT_CHUNK, TT_BYTE, TT_TILE_ROW, TT_TILE_COLUMN };
void tt_layout_locate(const tt_layout *layout, tt_nests *nests, uint32_t first);

/* Takes a tile's row and column into the byte. Not for block floats. */
void tt_layout_locate_elements(const tt_type *type, tt_nests *nests, uint32_t first);

#endif

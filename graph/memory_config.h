/* A memory config given as text: a preset's name, or MemoryConfig(...) as any version of ttnn prints it. */
#ifndef TT_GRAPH_MEMORY_CONFIG_H
#define TT_GRAPH_MEMORY_CONFIG_H

#include "base/status.h"

extern const char *const tt_memory_config_presets[]; /* ends with NULL */

/* Sets the keys under "memory_config" that the text means. A failure may leave some of them set. */
tt_status tt_memory_config_expand(tt_item *item, const char *text);

#endif

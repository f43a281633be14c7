#include "hal/backend.h"

#include <string.h>

#include "base/suggest.h"
#include "base/words.h"

tt_status tt_backend_find(const char *name, const tt_backend **backend) {
    static const tt_backend *const backends[] = {&tt_emulator_backend, &tt_ttsim_backend};
    const char *names[TT_COUNT(backends)];
    for (size_t i = 0; i < TT_COUNT(backends); i++) {
        names[i] = backends[i]->name;
        if (!name || tt_same_word(name, strlen(name), names[i])) {
            *backend = backends[i];
            return TT_OK;
        }
    }
    return tt_unknown_word("back end", name, names, TT_COUNT(names));
}

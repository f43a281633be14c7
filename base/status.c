#include "base/status.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/text.h"

#undef tt_error
#undef tt_no_memory
#undef tt_status_wrap

struct tt_failure {
    tt_code code;
    char *message;
};

static struct tt_failure no_memory = {TT_NO_MEMORY, "the host is out of memory"};

tt_status tt_no_memory(void) {
    return &no_memory;
}

static tt_status make(tt_code code, const char *cause, const char *format, va_list arguments) {
    tt_text text = {0};
    tt_text_vprint(&text, format, arguments);
    if (cause)
        tt_text_print(&text, ": %s", cause);
    tt_status status = text.failed ? NULL : malloc(sizeof *status);
    if (!status) {
        tt_text_free(&text);
        return &no_memory;
    }
    *status = (struct tt_failure){code, text.data};
    return status;
}

tt_status tt_error(tt_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tt_status status = make(code, NULL, format, arguments);
    va_end(arguments);
    return status;
}

tt_status tt_status_wrap(tt_status status, const char *format, ...) {
    if (!status || status == &no_memory)
        return status;
    va_list arguments;
    va_start(arguments, format);
    tt_status wrapped = make(status->code, status->message, format, arguments);
    va_end(arguments);
    tt_status_free(status);
    return wrapped;
}

tt_code tt_status_code(tt_status status) {
    return status ? status->code : TT_SUCCESS;
}

const char *tt_status_message(tt_status status) {
    return status ? status->message : "success";
}

void tt_status_free(tt_status status) {
    if (status && status != &no_memory) {
        free(status->message);
        free(status);
    }
}

tt_status tt_status_create(tt_code code, const char *message) {
    return code == TT_SUCCESS ? TT_OK : tt_error(code, "%s", message);
}

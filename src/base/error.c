#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int error_set(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->cause, sizeof err->cause, format, arguments);
    va_end(arguments);
    err->remedy[0] = '\0';
    err->code = 0;
    return -1;
}

int error_from_errno(struct error *err, const char *format, ...)
{
    int code = errno;
    char action[sizeof err->cause];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    error_set(err, "%s: %s", action, strerror(code));
    errno = err->code = code;
    return -1;
}

int error_hint(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->remedy, sizeof err->remedy, format, arguments);
    va_end(arguments);
    return -1;
}

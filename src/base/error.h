/* error.h: a failure's cause and its remedy, carried up to whoever can show them. */
#pragma once

#define PRINTF_LIKE(format_at, arguments_at)                                                       \
    __attribute__((format(printf, format_at, arguments_at)))

struct error {
    char cause[1024];
    char remedy[512]; /* Empty when there is none. */
    int code;         /* errno, if error_from_errno set the cause; otherwise 0. */
};

/* All three return -1, so that a failing function can end with one of them. */
int error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* As error_set, followed by errno's text. Keeps errno. */
int error_from_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds the remedy to an error that is already set. */
int error_hint(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

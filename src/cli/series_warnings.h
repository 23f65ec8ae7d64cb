/* series_warnings.h: the warnings of a run's numbered reports, each kind said once. */
#pragma once

#include <stddef.h>

/* A report that cannot be opened is passed over, since a long job's may have been moved away. */
void series_warnings_print(char *const *paths, size_t count);

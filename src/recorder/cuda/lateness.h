/* lateness.h: admits the work that a capture missed because CUPTI could not be switched in time.
 * For one thread at a time. */
#pragma once

/* The capture has begun without this process. It may be said again. */
void lateness_begin(void);
/* A try at switching CUPTI on has failed, so the capture begins, or goes on, without it. */
void lateness_go_on(void);
/* CUPTI is on, or the capture is over. */
void lateness_end(void);

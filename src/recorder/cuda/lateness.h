/* lateness.h: admits the work that a capture missed because CUPTI could not be switched in time.
 * For one thread at a time. */
#pragma once

/* Round each try at switching it on. The second is for a failure. */
void lateness_before_try(void);
void lateness_go_on(void);
/* CUPTI is on, or the capture is over. */
void lateness_end(void);

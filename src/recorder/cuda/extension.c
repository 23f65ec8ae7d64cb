#include "recorder/cuda/extension.h"

#include <stdatomic.h>
#include <unistd.h>

#define MAX_EXTENSIONS 16
#define FROM_LINKER(symbol) __asm__(symbol) __attribute__((weak, visibility("hidden")))

extern const struct cuda_extension *first_entry[] FROM_LINKER("__start_cuda_extensions");
extern const struct cuda_extension *end_of_entries[] FROM_LINKER("__stop_cuda_extensions");

static const struct cuda_extension *started[MAX_EXTENSIONS + 1];
static _Atomic pid_t owner;

void extensions_start(void)
{
    size_t count = 0;
    for (const struct cuda_extension **entry = first_entry; entry < end_of_entries; entry++)
        if (count < MAX_EXTENSIONS && (*entry)->start())
            started[count++] = *entry;
    owner = getpid();
}

void extensions_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    for (const struct cuda_extension **extension = started; *extension; extension++)
        if ((*extension)->callback)
            (*extension)->callback(domain, id, data);
}

void extensions_activity(const CUpti_Activity *record)
{
    for (const struct cuda_extension **extension = started; *extension; extension++)
        if ((*extension)->activity)
            (*extension)->activity(record);
}

void extensions_finish(void)
{
    if (!atomic_compare_exchange_strong(&owner, &(pid_t){ getpid() }, 0))
        return;
    for (const struct cuda_extension **extension = started; *extension; extension++)
        if ((*extension)->finish)
            (*extension)->finish();
}

#include "collector/cpu/sent_stacks.h"

#include "base/hash.h"

struct sending_thread {
    vec_of(frame_number) sites;
    size_t count;
    frame_number stack[MAX_SENT_FRAMES];
};

struct sent_stacks sent_stacks_new(struct stack_book *book, int64_t process, pid_t pid)
{
    return (struct sent_stacks){ book, process, pid, MAP_OF(1, struct sending_thread),
                                 MAP_OF(1, struct module *) };
}

static frame_number native_frame(struct sent_stacks *stacks, const char *path, uint64_t address)
{
    struct frame_table *frames = stack_book_frames(stacks->book);
    struct module **module =
        map_get(&stacks->modules, KEY((int64_t)hash_bytes(path, strlen(path))), NULL);
    if (!*module)
        *module = modules_get(frame_table_modules(frames), stacks->pid, path);
    return frame_table_native(frames, *module, address);
}

void sent_stacks_read_site(struct sent_stacks *stacks, int64_t thread,
                           const struct site_record *record, struct scanner *rest)
{
    rest->failed |= record->number >= MAX_SITES ||
                    record->function_length + (size_t)record->timed.header.detail > rest->left;
    if (rest->failed || !stacks->book)
        return;
    char *function = scan_new_string(rest, record->function_length),
         *file = scan_new_string(rest, record->timed.header.detail);
    struct sending_thread *sender = map_get(&stacks->threads, &thread, NULL);
    while (sender->sites.count <= record->number)
        vec_push(&sender->sites, TRUNCATED_FRAME);
    sender->sites.items[record->number] =
        *function ? frame_table_python(stack_book_frames(stacks->book), function, file,
                                       (int32_t)record->where)
                  : native_frame(stacks, file, record->where);
    free(function);
    free(file);
}

void sent_stacks_read_stack(struct sent_stacks *stacks, int64_t thread, size_t count,
                            struct scanner *rest)
{
    const uint16_t *sites = (const uint16_t *)scan_bytes(rest, count * sizeof *sites);
    rest->failed |= count > MAX_SENT_FRAMES;
    if (rest->failed || !stacks->book)
        return;
    struct sending_thread *sender = map_get(&stacks->threads, &thread, NULL);
    for (size_t i = 0; i < count; i++)
        sender->stack[i] =
            sites[i] < sender->sites.count ? sender->sites.items[sites[i]] : TRUNCATED_FRAME;
    sender->count = count;
}

int64_t sent_stacks_take(struct sent_stacks *stacks, int64_t thread)
{
    struct sending_thread *sender =
        stacks->threads.count ? map_find(&stacks->threads, &thread) : NULL;
    if (!sender)
        return 0;
    int64_t id = stack_book_add(stacks->book, stacks->process, sender->stack, sender->count);
    sender->count = 0;
    return id;
}

bool sent_stacks_name_fault(struct sent_stacks *stacks, int64_t thread,
                            const struct page_fault_row *fault)
{
    struct sending_thread *sender = map_find(&stacks->threads, &thread);
    if (!sender || !sender->count)
        return false;
    stack_book_add_fault(stacks->book, fault, sender->stack[0]);
    sender->count = 0;
    return true;
}

void sent_stacks_end_thread(struct sent_stacks *stacks, int64_t thread)
{
    struct sending_thread *sender = map_find(&stacks->threads, &thread);
    if (sender) {
        vec_free(&sender->sites);
        map_remove(&stacks->threads, &thread);
    }
}

void sent_stacks_free(struct sent_stacks *stacks)
{
    while (stacks->threads.count)
        sent_stacks_end_thread(stacks, *map_key_at(&stacks->threads, 0));
    map_free(&stacks->threads);
    map_free(&stacks->modules);
}

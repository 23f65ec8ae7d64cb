#include "collector/cpu/pythons.h"

#include "collector/cpu/address_space.h"
#include "collector/cpu/proc_files.h"
#include "collector/cpu/symbols.h"
#include "wire/ticks.h"

#include <errno.h>

static bool read_remote(const struct python *python, uint64_t address, void *out, size_t size)
{
    return proc_read_memory(((const struct found_python *)python)->pid, address, out, size);
}

static void warn_once(struct pythons *pythons, bool *has_warned, const char *text)
{
    if (!*has_warned)
        journal_add_text(pythons->journal, (struct journal_entry){ TABLE_NOTES }, text);
    *has_warned = true;
}

/* What the loader added to the module's own addresses. */
static uint64_t bias_of(const struct mapping *mapping)
{
    vec_each (segment, &mapping->module->elf.segments)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            return mapping->start - mapping->offset - (segment->p_vaddr - segment->p_offset);
    return 0;
}

static struct found_python *open_python(struct pythons *pythons, pid_t pid,
                                        const struct mapping *mapping)
{
    const struct elf_file *elf = &mapping->module->elf;
    uint64_t bias = bias_of(mapping), version = symbols_exported(elf, PYTHON_VERSION_SYMBOL), word;
    struct found_python *found = xcalloc(1, sizeof *found);
    *found = (struct found_python){ { read_remote, bias + mapping->module->python_runtime },
                                    pid,
                                    .sites = MAP_OF(4, struct known_site),
                                    .threads = MAP_OF(1, bool),
                                    .pages = MAP_OF(1, struct needed_pages) };
    if (read_remote(&found->python, found->python.runtime, &word, sizeof word)) {
        found->is_readable = python_open(&found->python, version ? bias + version : 0,
                                         !version && symbols_exported(elf, PYTHON_3_10_SYMBOL));
        if (!found->is_readable &&
            read_remote(&found->python, found->python.runtime, &word, sizeof word))
            warn_once(
                pythons, &pythons->met_other_version,
                "a Python was not sampled, because Warpline reads only CPython " PYTHON_VERSIONS);
    } else if (errno == EPERM || errno == ENOSYS) {
        warn_once(
            pythons, &pythons->was_refused,
            "Python was not sampled, because its memory may not be read; " PYTHON_REFUSAL_REMEDY);
    }
    if (found->is_readable)
        journal_add_process(pythons->journal, pid, 0, NULL, clock_now(CLOCK_MONOTONIC), false);
    pythons->has_found_any = true;
    return found;
}

static void drop(struct found_python *found)
{
    map_free(&found->sites);
    map_free(&found->threads);
    map_free(&found->pages);
    free(found);
}

static struct found_python *take_known(struct pythons *pythons, pid_t pid, uint64_t runtime)
{
    vec_each (known, &pythons->found) {
        struct found_python *found = *known;
        if (found->pid == pid && found->python.runtime == runtime && found->is_readable) {
            *known = pythons->found.items[--pythons->found.count];
            return found;
        }
    }
    return NULL;
}

/* The interpreter is in the program or in libpython. Where it is in both, the program's is used. */
static struct found_python *search(struct pythons *pythons, pid_t pid)
{
    address_space space = { 0 };
    space_load(&space, pythons->modules, pid, "/libpython");
    struct found_python *found = NULL;
    for (size_t i = 0; i < space.count && !found; i++) {
        const struct mapping *mapping = &space.items[i];
        struct module *module = mapping->module;
        if (!module->was_searched)
            module->python_runtime = symbols_exported(&module->elf, PYTHON_RUNTIME_SYMBOL);
        module->was_searched = true;
        if (module->python_runtime &&
            !(found = take_known(pythons, pid, bias_of(mapping) + module->python_runtime)))
            found = open_python(pythons, pid, mapping);
    }
    vec_free(&space);
    return found;
}

void pythons_update(struct pythons *pythons)
{
    pid_list descendants = proc_descendants();
    __typeof__(pythons->found) now = { 0 };
    vec_each (pid, &descendants) {
        struct found_python *found = search(pythons, *pid);
        if (found)
            vec_push(&now, found);
    }
    pythons_free(pythons);
    pythons->found = now;
    vec_free(&descendants);
}

void pythons_free(struct pythons *pythons)
{
    vec_each (found, &pythons->found)
        drop(*found);
    vec_free(&pythons->found);
}

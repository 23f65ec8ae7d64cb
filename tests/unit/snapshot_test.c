#include "unit.h"

#include "collector/cpu/snapshot.h"

#include <sys/mman.h>
#include <unistd.h>

#define PAGE SNAPSHOT_PAGE_BYTES
#define PAGES (SNAPSHOT_PAGES + 8)

static struct snapshot snapshot;

static uint8_t *map_pages(void)
{
    void *memory =
        mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memory;
}

/* -1 if it cannot be read. */
static int byte_at(const uint8_t *address)
{
    uint8_t byte;
    return snapshot_read(&snapshot, (uintptr_t)address, &byte, 1) ? byte : -1;
}

TEST(memory_that_stands_still_reads_as_it_is)
{
    uint64_t seed = 3;
    uint8_t *memory = map_pages(), read[2 * PAGE];
    struct needed_pages pages = { 0 };
    for (int round = 0; round < 300; round++) {
        for (int i = 0; i < 2000; i++)
            memory[random_below(&seed, PAGES * PAGE)] = (uint8_t)random_bits(&seed);
        snapshot_take(&snapshot, getpid(), &pages);
        for (int64_t reads = random_below(&seed, round % 100 < 50 ? 2 : 20); reads--;) {
            int64_t size = 1 + random_below(&seed, sizeof read);
            uint8_t *at = memory + random_below(&seed, PAGES * PAGE - size + 1);
            assert_true(snapshot_read(&snapshot, (uintptr_t)at, read, size));
            assert_memory_equal(read, at, size);
        }
    }
}

static bool is_foreseen_after(int snapshots, struct needed_pages *pages, uint8_t *page)
{
    *page = 1;
    while (snapshots--)
        snapshot_take(&snapshot, getpid(), pages);
    *page = 2;
    int first = byte_at(page);
    assert_int_equal(byte_at(page), first);
    return first == 1;
}

TEST(a_page_is_copied_beforehand_while_it_is_needed)
{
    uint8_t *page = map_pages();
    struct needed_pages pages = { 0 };
    assert_false(is_foreseen_after(1, &pages, page));
    assert_false(is_foreseen_after(SNAPSHOT_TRIAL + 1, &pages, page));
    assert_true(is_foreseen_after(SNAPSHOT_TRIAL, &pages, page));
    assert_true(is_foreseen_after(SNAPSHOT_PATIENCE, &pages, page));
    assert_false(is_foreseen_after(SNAPSHOT_PATIENCE + 1, &pages, page));
}

TEST(a_page_that_has_gone_takes_no_other_with_it)
{
    uint8_t *memory = map_pages();
    size_t apart = getpagesize();
    struct needed_pages pages = { 0 };
    snapshot_take(&snapshot, getpid(), &pages);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(byte_at(memory + i * apart), 0);
        memory[i * apart] = 7 + i;
    }
    assert_int_equal(munmap(memory + apart, apart), 0);
    snapshot_take(&snapshot, getpid(), &pages);
    memory[0] = memory[2 * apart] = 0;
    assert_int_equal(byte_at(memory), 7);
    assert_int_equal(byte_at(memory + apart), -1);
    assert_int_equal(byte_at(memory + 2 * apart), 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_that_stands_still_reads_as_it_is),
        cmocka_unit_test(a_page_is_copied_beforehand_while_it_is_needed),
        cmocka_unit_test(a_page_that_has_gone_takes_no_other_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

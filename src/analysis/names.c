#include "analysis/names.h"

#include "base/bytes.h"
#include "base/pool.h"
#include "schema/kernel_name.h"

#include <ctype.h>
#include <string.h>

/* Each is one more than its answer, and 0 until asked for. */
struct answers {
    uint32_t pattern;
    uint8_t call_kind, kernel_kind;
};

struct names {
    const struct report *report;
    struct answers *answers;
    struct pool patterns;
};

/* The first row whose words are both in a name gives its kind. */
static const struct {
    const char *word, *second;
    enum call_kind kind;
} call_words[] = {
    { "GraphLaunch", "", CALL_GRAPH_LAUNCH },
    { "Graph", "", CALL_OTHER },
    { "Launch", "", CALL_LAUNCH },
    { "Memcpy", "Async", CALL_ASYNC_COPY },
    { "Memcpy", "", CALL_BLOCKING_COPY },
    { "Memset", "", CALL_MEMSET },
    { "StreamSynchronize", "", CALL_WAIT_STREAM },
    { "EventSynchronize", "", CALL_WAIT_EVENT },
    { "Synchronize", "", CALL_WAIT_DEVICE },
    { "EventQuery", "", CALL_QUERY },
    { "StreamQuery", "", CALL_QUERY },
    { "EventRecord", "", CALL_ORDER_STREAMS },
    { "WaitEvent", "", CALL_ORDER_STREAMS },
    { "Async", "", CALL_OTHER },
    { "llocManaged", "", CALL_ALLOCATE_MANAGED },
    { "Malloc", "", CALL_ALLOCATE },
    { "MemAlloc", "", CALL_ALLOCATE },
    { "HostAlloc", "", CALL_ALLOCATE },
    { "HostRegister", "", CALL_ALLOCATE },
    { "Array", "Create", CALL_ALLOCATE },
    { "ArrayDestroy", "", CALL_FREE },
    { "cudaFree", "", CALL_FREE },
    { "MemFree", "", CALL_FREE },
    { "HostUnregister", "", CALL_FREE },
};

/* These keep their case, or asyncClear would be one. */
static const char *const communication_words[] = { "nccl", "nvshmem", "cross_device_reduce",
                                                   "deep_ep::" };
static const char *const tuned_words[] = { "gemm",       "gemv",  "matmul",    "cutlass", "cublas",
                                           "cudnn",      "xmma",  "nvjet",     "convolv", "conv2d",
                                           "winograd",   "flash", "attention", "attn",    "fmha",
                                           "triton_tem", "fft" };

struct names *names_new(const struct report *report)
{
    struct names *names = xcalloc(1, sizeof *names);
    names->report = report;
    names->answers = xcalloc(report_string_count(report), sizeof *names->answers);
    return names;
}

void names_free(struct names *names)
{
    free(names->answers);
    pool_free(&names->patterns);
    free(names);
}

static enum call_kind find_call_kind(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(call_words); i++)
        if (strstr(text, call_words[i].word) && strstr(text, call_words[i].second))
            return call_words[i].kind;
    return CALL_OTHER;
}

enum call_kind names_call_kind(struct names *names, int64_t name)
{
    uint8_t *answer = &names->answers[name].call_kind;
    if (!*answer)
        *answer = 1 + find_call_kind(report_string(names->report, name));
    return *answer - 1;
}

static enum kernel_kind find_kernel_kind(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(communication_words); i++)
        if (strstr(text, communication_words[i]))
            return KERNEL_COMMUNICATION;
    for (size_t i = 0; i < COUNT_OF(tuned_words); i++)
        if (strcasestr(text, tuned_words[i]))
            return KERNEL_TUNED;
    return KERNEL_PLAIN;
}

enum kernel_kind names_kernel_kind(struct names *names, int64_t name)
{
    uint8_t *answer = &names->answers[name].kernel_kind;
    if (!*answer)
        *answer = 1 + find_kernel_kind(report_string(names->report, name));
    return *answer - 1;
}

/* PyTorch's emit_nvtx follows an operator's name with these. */
static bool begins_torch_details(const char *text)
{
    return strncmp(text, ", seq = ", 8) == 0 || strncmp(text, ", op_id = ", 10) == 0;
}

int64_t names_pattern(struct names *names, int64_t name)
{
    uint32_t *answer = &names->answers[name].pattern;
    if (*answer)
        return *answer - 1;
    struct bytes pattern = { 0 };
    bytes_room(&pattern, 1);
    for (const char *at = report_string(names->report, name); *at && !begins_torch_details(at);
         at++) {
        if (!isdigit((unsigned char)*at))
            vec_push(&pattern, *at);
        else if (!isdigit((unsigned char)at[1]))
            vec_push(&pattern, '*');
    }
    *answer = 1 + pool_add(&names->patterns, (const char *)pattern.items, pattern.count);
    vec_free(&pattern);
    return *answer - 1;
}

const char *names_pattern_text(const struct names *names, int64_t pattern)
{
    return names->patterns.strings.items[pattern].text;
}

static bool in_identifier(unsigned char character)
{
    return isalnum(character) || character == '_';
}

char *kernel_name_brief(const char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    char *function = kernel_name_shorten(name);
    struct bytes brief = { 0 };
    bytes_put_string(&brief, function);
    char *opening = xasprintf("%s<", function);
    const char *at = strstr(name, opening);
    int depth = 0;
    for (at = at ? at + strlen(function) : ""; *at && (depth || *at == '<'); at++) {
        if (strncmp(at, anonymous, strlen(anonymous)) == 0) {
            at += strlen(anonymous) - 1;
        } else if (at[0] == ':' && at[1] == ':' && in_identifier(*vec_last(&brief))) {
            while (in_identifier(*vec_last(&brief)))
                brief.count--;
            at++;
        } else {
            depth += (*at == '<') - (*at == '>');
            vec_push(&brief, *at);
        }
    }
    vec_push(&brief, '\0');
    free(opening);
    free(function);
    return (char *)brief.items;
}

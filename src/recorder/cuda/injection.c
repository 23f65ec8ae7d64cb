/* The entry point that the CUDA driver calls as it starts, and CUPTI's one callback. */
#include "recorder/cuda/attachment.h"
#include "recorder/cuda/callbacks.h"
#include "recorder/cuda/calls.h"
#include "recorder/cuda/exits.h"
#include "recorder/cuda/extension.h"
#include "recorder/cuda/flusher.h"
#include "recorder/cuda/rivals.h"
#include "recorder/cuda/tracing.h"
#include "recorder/emit.h"
#include "recorder/guest.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

/* STATE_DOMAIN's one callback and its data. */
#define STATE_FATAL_ERROR 1

struct state_data {
    CUptiResult result;
    const char *message;
};

static void record_graph_node(CUpti_CallbackId id, const CUpti_ResourceData *resource)
{
    const CUpti_GraphData *graph = resource->resourceDescriptor;
    uint64_t node = 0, original = 0;
    cupti.GetGraphNodeId(graph->node, &node);
    if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
        cupti.GetGraphNodeId(graph->originalNode, &original);
    struct graph_node_row row = { .node = node, .original = original };
    emit_row(TABLE_GRAPH_NODES, ROW_NOW, &row.event);
}

static void record_failure(const struct state_data *state)
{
    emit_note(SEVERITY_ERROR,
              "CUPTI stopped with %s (%s), so later CUDA events are missing; try another version "
              "with --cupti",
              cupti_describe(state->result), state->message ? state->message : "no details");
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data)
{
    (void)unused;
    bool is_call = domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API;
    bool begins = is_call && ((const CUpti_CallbackData *)data)->callbackSite == CUPTI_API_ENTER;
    if (begins)
        extensions_callback(domain, id, data);
    if (is_call)
        calls_record(domain, id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE && (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED ||
                                                    id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED))
        record_graph_node(id, data);
    else if (domain == STATE_DOMAIN)
        record_failure(data);
    if (!begins)
        extensions_callback(domain, id, data);
}

static void describe_recording(void)
{
    char library[4200];
    snprintf(library, sizeof library, "%s (%s)", cupti.library.release, cupti.library.path);
    struct setting_row row = { .name = TEXT("cupti"), .value = TEXT(library) };
    emit_row(TABLE_SETTINGS, ROW_TIMELESS, &row.event);
    if (!guest_records(RECORD_ALL_APIS | RECORD_FACTS_ONLY))
        emit_note(SEVERITY_INFO,
                  "only CUDA calls that do work were recorded; --cuda-trace-all-apis records all");
}

static void start(void)
{
    struct error err;
    if (cupti_api_load(&err) < 0) {
        emit_note(SEVERITY_ERROR, "CUDA was not recorded: %s; %s", err.cause, err.remedy);
        return;
    }
    if (!attachment_start(on_callback))
        return;
    if (!flusher_start()) {
        emit_note(SEVERITY_ERROR,
                  "CUDA was not recorded: no thread could be started; run 'warpline status'");
        callbacks_unsubscribe();
        return;
    }
    describe_recording();
    callbacks_turn_on(STATE_DOMAIN, STATE_FATAL_ERROR);
    if (!guest_records(RECORD_WHOLE_GRAPHS | RECORD_FACTS_ONLY)) {
        callbacks_turn_on(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
        callbacks_turn_on(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
    }
    tracing_start();
    extensions_start();
    exits_watch();
    rivals_watch();
}

EXPORTED int InitializeInjection(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    if (guest_records(RECORD_CUDA))
        pthread_once(&once, start);
    errno = saved_errno;
    return 1;
}

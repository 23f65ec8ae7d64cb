#include "collector/capture/session.h"

#include "base/bytes.h"
#include "collector/capture/session_protocol.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#define MOST_CLIENTS 64
#define LONGEST_SILENCE (5 * SECOND)

struct client {
    int fd;
    int64_t came_at;
    bool has_asked, has_gone, is_under_way;
    struct session_request request;
    struct session_reply reply;
};

struct session {
    int fd;
    const char *command;
    struct conductor *conductor;
    struct capture_plan defaults;
    bool has_remote_plan, has_given_reports;
    vec_of(struct client *) clients;
};

static int listen_as(const char *name, struct error *err)
{
    if (!*name || strlen(name) > MAX_SESSION_NAME || strchr(name, '\n')) {
        error_set(err, "a session cannot be named '%s'", name);
        return error_hint(err, "give --session-new one line of up to %d bytes", MAX_SESSION_NAME);
    }
    unsigned token = 0;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool has_token = getrandom(&token, sizeof token, 0) > 0;
    struct sockaddr_un address;
    socklen_t length = session_address(&address, getpid(), token, name);
    if (fd < 0 || !has_token || bind(fd, (struct sockaddr *)&address, length) < 0 ||
        listen(fd, MOST_CLIENTS) < 0) {
        error_from_errno(err, "cannot listen for 'warpline start' and 'stop'");
        close(fd);
        return -1;
    }
    return fd;
}

struct session *session_open(const char *name, const char *command, struct conductor *conductor,
                             const struct capture_plan *defaults, struct error *err)
{
    char *expanded = report_file_expand(name, conductor->program->pid, err);
    int fd = expanded ? listen_as(expanded, err) : -1;
    free(expanded);
    if (fd < 0)
        return NULL;
    struct session *session = xcalloc(1, sizeof *session);
    *session = (struct session){ fd, command, conductor };
    if (defaults)
        session->defaults = *defaults;
    return session;
}

static void accept_clients(struct session *session, int64_t now)
{
    for (int fd; session->clients.count < MOST_CLIENTS &&
                 (fd = accept4(session->fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (!session_trusts(fd)) {
            close(fd);
            continue;
        }
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ 1 }, sizeof(struct timeval));
        vec_push(&session->clients, xcalloc(1, sizeof(struct client)));
        **vec_last(&session->clients) = (struct client){ fd, now };
    }
}

/* What `start` leaves unsaid is as the program was launched. */
static struct capture_plan complete(const struct session_request *request,
                                    const struct capture_plan *first)
{
    const struct capture_plan *asked = &request->plan;
    struct capture_plan plan = plan_has_timing(asked) ? *asked : *first;
    memcpy(plan.output, request->names_output || !*first->output ? asked->output : first->output,
           sizeof plan.output);
    memcpy(plan.range, *asked->range ? asked->range : first->range, sizeof plan.range);
    plan.output[sizeof plan.output - 1] = '\0';
    plan.range[sizeof plan.range - 1] = plan.slow_range[sizeof plan.slow_range - 1] = '\0';
    plan.kill_signal = asked->kill_signal ? asked->kill_signal : first->kill_signal;
    plan.afterwards = asked->afterwards;
    plan.afterwards.stats |= first->afterwards.stats;
    plan.afterwards.overwrite |= first->afterwards.overwrite;
    plan.afterwards.exports |= first->afterwards.exports;
    return plan;
}

static int start(struct session *session, const struct session_request *request, int64_t now,
                 struct error *err)
{
    struct capture_plan plan = complete(request, &session->defaults);
    if (session->conductor->stage != STAGE_IDLE) {
        error_set(err, "it has been started already");
        return error_hint(err, "run 'warpline stop' first");
    }
    if (plan.trigger == TRIGGER_RANGE && !*plan.range) {
        error_set(err, "-c nvtx needs a range");
        return error_hint(err, "name it with -p");
    }
    session->has_remote_plan = true;
    return conductor_start(session->conductor, &plan, now, err);
}

/* True once it can be answered. */
static bool carry_out(struct session *session, struct client *client, int64_t now)
{
    struct conductor *conductor = session->conductor;
    struct session_reply *reply = &client->reply;
    bool is_new = !client->is_under_way;
    if (client->request.verb == SESSION_START) {
        if (is_new && conductor->stage >= STAGE_CLOSING)
            return false;
        client->is_under_way = true;
        return (is_new && start(session, &client->request, now, &reply->failure) < 0) ||
               conductor_is_ready(conductor, now);
    }
    if (client->request.verb == SESSION_STOP) {
        client->is_under_way = true;
        conductor_stop(conductor, now);
        reply->had_stopped = conductor->stage == STAGE_IDLE;
        reply->leaves_presenting = conductor->stage == STAGE_DONE && session->has_remote_plan &&
                                   !session->has_given_reports;
        if (conductor->stage != STAGE_CLOSING && client->request.plan.kill_signal)
            program_signal_all(conductor->program, client->request.plan.kill_signal);
        return conductor->stage != STAGE_CLOSING;
    }
    return true;
}

static void answer(struct session *session, struct client *client, int64_t now)
{
    const struct conductor *conductor = session->conductor;
    struct session_reply *reply = &client->reply;
    reply->stage = conductor->stage;
    reply->afterwards = conductor->plan.afterwards;
    reply->age = now;
    snprintf(reply->command, sizeof reply->command, "%s", session->command);
    struct bytes message = { 0 };
    bytes_put(&message, reply, sizeof *reply);
    vec_each (path, &conductor->archive.written) {
        char *absolute = client->request.verb == SESSION_STOP ? realpath(*path, NULL) : NULL;
        if (absolute)
            bytes_put(&message, absolute, strlen(absolute) + 1);
        free(absolute);
    }
    if (send(client->fd, message.items, message.count, MSG_NOSIGNAL) == (ssize_t)message.count)
        session->has_given_reports |= reply->leaves_presenting;
    vec_free(&message);
}

/* A request is sent in one piece, and small enough to stay so. */
static void take_request(struct client *client, int64_t now)
{
    struct session_request *request = &client->request;
    ssize_t length = recv(client->fd, request, sizeof *request, MSG_DONTWAIT);
    if (length <= 0) {
        client->has_gone = !length || errno != EAGAIN || now - client->came_at > LONGEST_SILENCE;
        return;
    }
    client->has_asked = true;
    if (length != sizeof *request ||
        strncmp(request->version, WARPLINE_VERSION, sizeof request->version) != 0) {
        request->verb = SESSION_DESCRIBE;
        error_set(&client->reply.failure, "it is run by Warpline %s", WARPLINE_VERSION);
        error_hint(&client->reply.failure, "use the warpline that launched it");
    }
}

void session_take_requests(struct session *session, int64_t now)
{
    accept_clients(session, now);
    vec_each (client, &session->clients)
        if (!(*client)->has_asked)
            take_request(*client, now);
}

/* True once it is finished with. */
static bool serve(struct session *session, struct client *client, int64_t now)
{
    if (!client->has_asked)
        return client->has_gone;
    if (!carry_out(session, client, now))
        return false;
    answer(session, client, now);
    return true;
}

bool session_serve(struct session *session, int64_t now)
{
    session->has_given_reports = false;
    size_t kept = 0;
    vec_each (client, &session->clients) {
        if (serve(session, *client, now)) {
            close((*client)->fd);
            free(*client);
        } else {
            session->clients.items[kept++] = *client;
        }
    }
    session->clients.count = kept;
    return session->has_given_reports;
}

void session_close(struct session *session)
{
    if (!session)
        return;
    vec_each (client, &session->clients) {
        close((*client)->fd);
        free(*client);
    }
    vec_free(&session->clients);
    close(session->fd);
    free(session);
}

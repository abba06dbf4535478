// Stands in for the parts of libibumad and libibverbs that touch a device, so that a program finds
// one hfi1 port, which is on Heddle's simulator. fabric/sim/umadsocket describes the protocol.
#define _GNU_SOURCE
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define DEVICE "hfi1_0"

enum op { OP_STATUS = 1, OP_OPEN, OP_REGISTER, OP_UNREGISTER, OP_CLAIM, OP_WATCH };

struct call {
	uint32_t op, file, agent;
	uint8_t class, version, rmpp_version, user_rmpp;
	uint64_t methods[2];
	char host[128];
};

struct reply {
	uint32_t error, id;
	uint64_t node_guid, port_guid, prefix;
	uint16_t lid, sm_lid;
	uint8_t lmc, sm_sl, state, physical;
	uint16_t pkeys[16];
	char reason[256];
};

// An open port, by its descriptor. The locks keep the messages of several threads apart.
static struct file {
	uint32_t id;
	pthread_mutex_t reading, writing;
} files[FD_SETSIZE];

static _Noreturn void die(const char *what, const char *why)
{
	fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, what, why);
	_exit(1);
}

static _Noreturn void lose_simulator(void) { die("the simulator", "it has stopped, or has turned this host off"); }

static void read_all(int fd, void *into, size_t size)
{
	for (char *at = into; size > 0;) {
		ssize_t n = recv(fd, at, size, 0);
		if (n < 0 && errno == EINTR)
			continue;
		if (n <= 0)
			lose_simulator();
		at += n;
		size -= n;
	}
}

static void write_all(int fd, const void *from, size_t size)
{
	for (const char *at = from; size > 0;) {
		ssize_t n = send(fd, at, size, MSG_NOSIGNAL);
		if (n < 0 && errno == EINTR)
			continue;
		if (n < 0)
			lose_simulator();
		at += n;
		size -= n;
	}
}

// Makes a call on a new connection, and returns that. A refusal ends the program, which would hide its reason.
static int dial(struct call call, struct reply *reply)
{
	const char *name = getenv("SIM_SOCKET") ?: "", *host = getenv("SIM_HOST") ?: "";
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%.80s:umad", name);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + length) < 0)
		die(name, "no simulator listens there: start `heddle serve --fabric opasim --sim-socket NAME`");
	snprintf(call.host, sizeof call.host, "%s", host);
	write_all(fd, &call, sizeof call);
	read_all(fd, reply, sizeof *reply);
	if (reply->error)
		die("the simulator refuses", reply->reason);
	return fd;
}

static struct reply ask(struct call call)
{
	struct reply reply;
	close(dial(call, &reply));
	return reply;
}

static int fail(int error)
{
	errno = error;
	return -error;
}

static int is_ours(const char *device, int port) { return (!device || !strcmp(device, DEVICE)) && port <= 1; }

int umad_init(void) { return 0; }

int umad_get_cas_names(char names[][UMAD_CA_NAME_LEN], int most)
{
	strcpy(names[0], DEVICE);
	return 1;
}

int umad_get_ca(const char *device, umad_ca_t *ca)
{
	if (!is_ours(device, 0))
		return fail(ENODEV);
	uint64_t guid = htobe64(ask((struct call){.op = OP_STATUS}).node_guid);
	*ca = (umad_ca_t){.ca_name = DEVICE, .node_type = IBV_NODE_CA, .numports = 1, .node_guid = guid, .system_guid = guid};
	return 0;
}

int umad_release_ca(umad_ca_t *ca) { return 0; }

int umad_get_port(const char *device, int number, umad_port_t *port)
{
	if (!is_ours(device, number))
		return fail(ENODEV);
	struct reply status = ask((struct call){.op = OP_STATUS});
	uint16_t *pkeys = malloc(sizeof status.pkeys);
	if (!pkeys)
		return fail(ENOMEM);
	*port = (umad_port_t){
		.ca_name = DEVICE, .portnum = 1, .link_layer = "InfiniBand", .rate = 100,
		.base_lid = status.lid, .lmc = status.lmc, .sm_lid = status.sm_lid, .sm_sl = status.sm_sl,
		.state = status.state, .phys_state = status.physical,
		.gid_prefix = htobe64(status.prefix), .port_guid = htobe64(status.port_guid),
		.pkeys = memcpy(pkeys, status.pkeys, sizeof status.pkeys), .pkeys_size = sizeof status.pkeys / sizeof *pkeys,
	};
	return 0;
}

int umad_release_port(umad_port_t *port)
{
	free(port->pkeys);
	port->pkeys = NULL;
	return 0;
}

// A program asks for the path in order to open it, so the port is an SM's from now until the program ends.
int umad_get_issm_path(const char *device, int number, char path[], int size)
{
	static int claim = -1;
	struct reply reply;
	if (claim < 0)
		claim = dial((struct call){.op = OP_CLAIM}, &reply);
	snprintf(path, size, "/dev/null");
	return 0;
}

int umad_open_port(const char *device, int number)
{
	if (!is_ours(device, number))
		return fail(ENODEV);
	struct reply reply;
	int fd = dial((struct call){.op = OP_OPEN}, &reply);
	if (fd >= FD_SETSIZE)
		die("the port", "too many files are open");
	files[fd] = (struct file){reply.id, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
	return fd;
}

int umad_close_port(int fd) { return close(fd); }

int umad_register2(int fd, struct umad_reg_attr *wanted, uint32_t *agent)
{
	*agent = ask((struct call){
		.op = OP_REGISTER, .file = files[fd].id, .class = wanted->mgmt_class, .version = wanted->mgmt_class_version,
		.rmpp_version = wanted->rmpp_version, .user_rmpp = (wanted->flags & UMAD_USER_RMPP) != 0,
		.methods = {wanted->method_mask[0], wanted->method_mask[1]},
	}).id;
	return 0;
}

int umad_unregister(int fd, int agent)
{
	ask((struct call){.op = OP_UNREGISTER, .file = files[fd].id, .agent = agent});
	return 0;
}

// The library's own versions of these four use the header without a P_Key, until it has opened a real device.
size_t umad_size(void) { return sizeof(ib_user_mad_t); }
void *umad_get_mad(void *umad) { return ((ib_user_mad_t *)umad)->data; }
int umad_get_pkey(void *umad) { return ((ib_user_mad_t *)umad)->addr.pkey_index; }

int umad_set_pkey(void *umad, int index)
{
	((ib_user_mad_t *)umad)->addr.pkey_index = index;
	return 0;
}

int umad_send(int fd, int agent, void *umad, int length, int timeout_ms, int retries)
{
	ib_user_mad_t *message = umad;
	message->agent_id = agent;
	message->timeout_ms = timeout_ms;
	message->retries = retries;
	message->length = sizeof *message + length;
	pthread_mutex_lock(&files[fd].writing);
	write_all(fd, message, message->length);
	pthread_mutex_unlock(&files[fd].writing);
	return 0;
}

// Returns the agent, or leaves a message that is too long where it is and says how long.
static int take_message(int fd, ib_user_mad_t *message, int *length)
{
	ssize_t peeked = recv(fd, message, sizeof *message, MSG_PEEK | MSG_DONTWAIT);
	if (peeked == 0)
		lose_simulator();
	if (peeked < (ssize_t)sizeof *message)
		return fail(EAGAIN);
	int room = *length;
	*length = message->length - sizeof *message;
	if (*length > room)
		return fail(ENOSPC);
	read_all(fd, message, message->length);
	return message->agent_id;
}

int umad_recv(int fd, void *umad, int *length, int timeout_ms)
{
	int result;
	do {
		int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms);
		if (ready <= 0)
			return fail(ready < 0 ? errno : timeout_ms ? ETIMEDOUT : EAGAIN);
		pthread_mutex_lock(&files[fd].reading);
		result = take_message(fd, umad, length);
		pthread_mutex_unlock(&files[fd].reading);
	} while (result == -EAGAIN);
	return result;
}

// Of verbs, the programs need only to be told when their port changes.

struct ibv_device **ibv_get_device_list(int *count)
{
	static struct ibv_device device = {.node_type = IBV_NODE_CA, .name = DEVICE}, *list[] = {&device, NULL};
	if (count)
		*count = 1;
	return list;
}

void ibv_free_device_list(struct ibv_device **list) {}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct reply reply;
	struct ibv_context *context = malloc(sizeof *context);
	if (context)
		*context = (struct ibv_context){.device = device, .cmd_fd = -1, .async_fd = dial((struct call){.op = OP_WATCH}, &reply)};
	return context;
}

int ibv_close_device(struct ibv_context *context)
{
	close(context->async_fd);
	free(context);
	return 0;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	char change;
	read_all(context->async_fd, &change, sizeof change);
	*event = (struct ibv_async_event){.element.port_num = 1, .event_type = IBV_EVENT_PKEY_CHANGE};
	return 0;
}

void ibv_ack_async_event(struct ibv_async_event *event) {}

// A queue pair of its own, such as a program makes to subscribe to notices, begins with these.

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	errno = EOPNOTSUPP;
	return NULL;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	errno = EOPNOTSUPP;
	return NULL;
}

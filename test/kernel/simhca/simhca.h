/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * simhca is an InfiniBand adapter for tests, with one port and only datagram
 * queue pairs. A program is its wire and its firmware. It trusts that program
 * and has no DMA: load it only in a guest.
 *
 * Each open of /dev/simhca is one adapter, which appears with the first status
 * that is written and goes with the file. A read or a write is one message.
 */
#ifndef SIMHCA_H
#define SIMHCA_H

#include <rdma/ib_mad.h>
#include <rdma/ib_verbs.h>

#define SIMHCA_PKEYS		128
#define SIMHCA_GROUPS		32	/* that one queue pair can join */
#define SIMHCA_SGES		2
#define SIMHCA_MAX_PAYLOAD	4096
#define SIMHCA_MAX_UNREAD	8192

/* The messages, in host order. device_test.go has their other side. */

enum simhca_kind {
	SIMHCA_PACKET,		/* both ways */
	SIMHCA_STATUS,		/* in: a simhca_status; value has a bit for each ib_event_type */
	SIMHCA_FIRMWARE,	/* out: an SMP, numbered by value; in: its reply, or nothing */
	SIMHCA_CAPABILITIES,	/* out: value is the port's mask */
};

struct simhca_message {
	u32 kind, value;
	u32 source_qp, destination_qp, qkey;
	u16 lid;		/* of the other end */
	u16 pkey_index;
	u8 sl, path_bits, has_grh, unused[5];
	struct ib_grh grh;
	u8 payload[];
};

struct simhca_status {
	union ib_gid gid;
	__be64 node_guid;
	u16 lid, sm_lid;
	u8 lmc, sm_sl, state, physical_state;
	u16 pkeys[SIMHCA_PKEYS];
};

/* A message that waits to be read. */
struct simhca_outgoing {
	struct list_head link;
	size_t size;
	struct simhca_message message;
};

struct simhca {
	struct ib_device ib;
	struct mutex status_mutex;	/* orders registration and events */
	bool registered;
	struct mutex firmware_mutex;	/* one question at a time */
	wait_queue_head_t changed;

	spinlock_t lock;		/* guards the rest, and the adapter's queues */
	struct simhca_status status;
	u32 capabilities;
	struct list_head qps;
	u32 last_qp;
	struct list_head outgoing;
	u32 unread;
	u32 question;
	struct ib_mad *reply;		/* where the answer goes, while one is awaited */
	int verdict;
};

/* A work request. It moves from its queue pair to a completion queue. */
struct simhca_request {
	struct list_head link;
	struct ib_wc completion;
	int buffer_count;
	struct ib_sge buffers[SIMHCA_SGES];
};

struct simhca_cq {
	struct ib_cq ib;
	struct list_head completed;
	struct work_struct interrupt;
	bool armed;
};

struct simhca_qp {
	struct ib_qp ib;
	struct list_head link, receives;
	enum ib_qp_state state;
	u32 qkey;
	u16 pkey_index;
	union ib_gid groups[SIMHCA_GROUPS];	/* zero where free */
};

#define to_simhca(device)	container_of(device, struct simhca, ib)
#define to_cq(cq)		container_of(cq, struct simhca_cq, ib)
#define to_qp(qp)		container_of(qp, struct simhca_qp, ib)

/* Those marked "locked" are called with the adapter's lock held. */

/* file.c */
struct simhca_outgoing *simhca_compose(enum simhca_kind kind, size_t payload);
void simhca_emit(struct simhca *hca, struct simhca_outgoing *out);	/* locked */

/* port.c */
extern const struct ib_device_ops simhca_port_ops;
int simhca_set_status(struct simhca *hca, const void *status, u32 events);
void simhca_answer(struct simhca *hca, const struct simhca_message *m, size_t size);	/* locked */

/* queues.c */
extern const struct ib_device_ops simhca_queue_ops;
void simhca_complete(struct ib_cq *cq, struct simhca_request *request);	/* locked */
union ib_gid *simhca_find_group(struct simhca_qp *qp, const union ib_gid *gid);	/* locked */

/* datagram.c */
extern const struct ib_device_ops simhca_datagram_ops;
void simhca_receive(struct simhca *hca, const struct simhca_message *m, size_t size);	/* locked */

#endif

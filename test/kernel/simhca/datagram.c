// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Sending and receiving. With no DMA device, a buffer's address is a kernel pointer. */
#include "simhca.h"

#define PARTITION_BITS	0x7fff
#define USE_OWN_QKEY	0x80000000

struct simhca_pd {
	struct ib_pd ib;
};

struct simhca_ah {
	struct ib_ah ib;
	struct rdma_ah_attr attr;
};

#define to_ah(ah) container_of(ah, struct simhca_ah, ib)

/* ib_core wants protection domains and memory regions of every adapter. Datagrams need neither. */

static int keep_no_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 address, int access,
				 struct ib_udata *udata)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	return -EOPNOTSUPP;
}

static int create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	to_ah(ah)->attr = *init->ah_attr;
	to_ah(ah)->attr.grh.sgid_attr = NULL;	/* the reference is the caller's */
	return 0;
}

static int query_ah(struct ib_ah *ah, struct rdma_ah_attr *attr)
{
	*attr = to_ah(ah)->attr;
	return 0;
}

static int destroy_ah(struct ib_ah *ah, u32 flags)
{
	return 0;
}

static struct simhca_request *new_request(struct ib_qp *qp, u64 id, enum ib_wc_opcode opcode)
{
	struct simhca_request *request = kzalloc(sizeof(*request), GFP_ATOMIC);

	if (request) {
		INIT_LIST_HEAD(&request->link);
		request->completion = (struct ib_wc){ .wr_id = id, .opcode = opcode, .qp = qp, .port_num = 1 };
	}
	return request;
}

static struct simhca_outgoing *gather(const struct ib_send_wr *wr)
{
	struct simhca_outgoing *out;
	size_t size = 0;
	int i;

	for (i = 0; i < wr->num_sge; i++)
		size += wr->sg_list[i].length;
	out = size <= SIMHCA_MAX_PAYLOAD ? simhca_compose(SIMHCA_PACKET, size) : NULL;
	for (i = 0, size = 0; out && i < wr->num_sge; i++) {
		memcpy(out->message.payload + size, (void *)wr->sg_list[i].addr, wr->sg_list[i].length);
		size += wr->sg_list[i].length;
	}
	return out;
}

static void address(struct simhca_message *m, struct simhca_qp *from, const struct ib_ud_wr *wr)
{
	const struct rdma_ah_attr *to = &to_ah(wr->ah)->attr;

	m->source_qp = from->ib.qp_num;
	m->destination_qp = wr->remote_qpn;
	m->qkey = wr->remote_qkey & USE_OWN_QKEY ? from->qkey : wr->remote_qkey;
	m->pkey_index = from->ib.qp_type == IB_QPT_UD ? from->pkey_index : wr->pkey_index;
	m->lid = rdma_ah_get_dlid(to);
	m->sl = rdma_ah_get_sl(to);
	m->path_bits = rdma_ah_get_path_bits(to);
	m->has_grh = !!(rdma_ah_get_ah_flags(to) & IB_AH_GRH);
	m->grh.sgid = to_simhca(from->ib.device)->status.gid;
	m->grh.dgid = to->grh.dgid;
}

static int post_send(struct ib_qp *qp, const struct ib_send_wr *wr, const struct ib_send_wr **refused)
{
	struct simhca *hca = to_simhca(qp->device);
	unsigned long flags;

	for (; wr; wr = wr->next) {
		struct simhca_request *request = new_request(qp, wr->wr_id, IB_WC_SEND);
		struct simhca_outgoing *out = gather(wr);

		if (!request || !out) {
			kfree(request);
			kfree(out);
			*refused = wr;
			return -ENOMEM;
		}
		spin_lock_irqsave(&hca->lock, flags);
		address(&out->message, to_qp(qp), ud_wr(wr));
		simhca_emit(hca, out);
		simhca_complete(qp->send_cq, request);
		spin_unlock_irqrestore(&hca->lock, flags);
	}
	return 0;
}

static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr, const struct ib_recv_wr **refused)
{
	struct simhca *hca = to_simhca(qp->device);
	unsigned long flags;

	for (; wr; wr = wr->next) {
		struct simhca_request *request = NULL;

		if (wr->num_sge <= SIMHCA_SGES)
			request = new_request(qp, wr->wr_id, IB_WC_RECV);
		if (!request) {
			*refused = wr;
			return -ENOMEM;
		}
		request->buffer_count = wr->num_sge;
		memcpy(request->buffers, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
		spin_lock_irqsave(&hca->lock, flags);
		list_add_tail(&request->link, &to_qp(qp)->receives);
		spin_unlock_irqrestore(&hca->lock, flags);
	}
	return 0;
}

/* Returns whether the bytes fit. */
static bool scatter(struct simhca_request *request, const u8 *bytes, size_t size)
{
	int i;

	for (i = 0; i < request->buffer_count; i++) {
		size_t part = min_t(size_t, size, request->buffers[i].length);

		memcpy((void *)request->buffers[i].addr, bytes, part);
		bytes += part;
		size -= part;
	}
	return size == 0;
}

/* The program has already checked the P_Key against the port's table. */
static bool accepts(struct simhca_qp *qp, const struct simhca_message *m)
{
	const u16 *pkeys = to_simhca(qp->ib.device)->status.pkeys;
	union ib_gid group = m->grh.dgid;

	if (qp->ib.qp_type != IB_QPT_UD)
		return qp->ib.qp_num == m->destination_qp;
	if (m->qkey != qp->qkey || ((pkeys[m->pkey_index] ^ pkeys[qp->pkey_index]) & PARTITION_BITS))
		return false;
	if (m->destination_qp == IB_MULTICAST_QPN)
		return m->has_grh && simhca_find_group(qp, &group);
	return qp->ib.qp_num == m->destination_qp;
}

void simhca_receive(struct simhca *hca, const struct simhca_message *m, size_t size)
{
	/* A receive buffer starts with room for the GRH, which is how a message ends its header. */
	const u8 *bytes = (const u8 *)m + offsetof(struct simhca_message, grh);
	struct simhca_request *request;
	struct simhca_qp *qp;

	size += sizeof(m->grh);
	list_for_each_entry(qp, &hca->qps, link) {
		request = list_first_entry_or_null(&qp->receives, struct simhca_request, link);
		if (!request || !accepts(qp, m) || !scatter(request, bytes, size))
			continue;
		request->completion.byte_len = size;
		request->completion.src_qp = m->source_qp;
		request->completion.slid = m->lid;
		request->completion.sl = m->sl;
		request->completion.dlid_path_bits = m->path_bits;
		request->completion.pkey_index = m->pkey_index;
		request->completion.wc_flags = m->has_grh ? IB_WC_GRH : 0;
		simhca_complete(qp->ib.recv_cq, request);
	}
}

const struct ib_device_ops simhca_datagram_ops = {
	.alloc_pd = keep_no_pd,
	.dealloc_pd = keep_no_pd,
	.get_dma_mr = get_dma_mr,
	.reg_user_mr = reg_user_mr,
	.dereg_mr = dereg_mr,
	.create_ah = create_ah,
	.query_ah = query_ah,
	.destroy_ah = destroy_ah,
	.post_send = post_send,
	.post_recv = post_recv,
	INIT_RDMA_OBJ_SIZE(ib_pd, simhca_pd, ib),
	INIT_RDMA_OBJ_SIZE(ib_ah, simhca_ah, ib),
};

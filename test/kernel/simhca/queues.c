// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Completion queues and queue pairs. */
#include <linux/version.h>

#include "simhca.h"

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
#define create_cq_context uverbs_attr_bundle
#else
#define create_cq_context ib_udata
#endif

static const union ib_gid no_group;

static void raise_interrupt(struct work_struct *work)
{
	struct simhca_cq *cq = container_of(work, struct simhca_cq, interrupt);

	/* IPoIB's handler raises a soft interrupt, which runs when they are enabled again. */
	local_bh_disable();
	cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
	local_bh_enable();
}

void simhca_complete(struct ib_cq *ibcq, struct simhca_request *request)
{
	struct simhca_cq *cq = to_cq(ibcq);

	list_move_tail(&request->link, &cq->completed);
	if (cq->armed)
		schedule_work(&cq->interrupt);
	cq->armed = false;
}

static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr, struct create_cq_context *context)
{
	cq->cqe = attr->cqe;
	INIT_LIST_HEAD(&to_cq(cq)->completed);
	INIT_WORK(&to_cq(cq)->interrupt, raise_interrupt);
	return 0;
}

/* It is empty, because its queue pairs have gone before it. */
static int destroy_cq(struct ib_cq *cq, struct ib_udata *udata)
{
	cancel_work_sync(&to_cq(cq)->interrupt);
	return 0;
}

static int poll_cq(struct ib_cq *cq, int room, struct ib_wc *completions)
{
	struct simhca *hca = to_simhca(cq->device);
	struct simhca_request *request, *next;
	unsigned long flags;
	int count = 0;

	spin_lock_irqsave(&hca->lock, flags);
	list_for_each_entry_safe(request, next, &to_cq(cq)->completed, link) {
		if (count == room)
			break;
		completions[count++] = request->completion;
		list_del(&request->link);
		kfree(request);
	}
	spin_unlock_irqrestore(&hca->lock, flags);
	return count;
}

static int req_notify_cq(struct ib_cq *cq, enum ib_cq_notify_flags wanted)
{
	struct simhca *hca = to_simhca(cq->device);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&hca->lock, flags);
	to_cq(cq)->armed = true;
	missed = !list_empty(&to_cq(cq)->completed);
	spin_unlock_irqrestore(&hca->lock, flags);
	return missed && (wanted & IB_CQ_REPORT_MISSED_EVENTS);
}

static int create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct simhca *hca = to_simhca(qp->device);
	enum ib_qp_type type = attr->qp_type;

	if (type != IB_QPT_SMI && type != IB_QPT_GSI && type != IB_QPT_UD)
		return -EOPNOTSUPP;
	INIT_LIST_HEAD(&to_qp(qp)->receives);

	spin_lock_irq(&hca->lock);
	if (type == IB_QPT_UD)
		qp->qp_num = ++hca->last_qp;
	else
		qp->qp_num = type == IB_QPT_GSI ? 1 : 0;
	list_add(&to_qp(qp)->link, &hca->qps);
	spin_unlock_irq(&hca->lock);
	return 0;
}

static void discard_from(struct list_head *requests, struct ib_qp *owner)
{
	struct simhca_request *request, *next;

	list_for_each_entry_safe(request, next, requests, link) {
		if (request->completion.qp == owner) {
			list_del(&request->link);
			kfree(request);
		}
	}
}

static void discard_requests(struct ib_qp *qp)
{
	discard_from(&to_qp(qp)->receives, qp);
	discard_from(&to_cq(qp->recv_cq)->completed, qp);
	discard_from(&to_cq(qp->send_cq)->completed, qp);
}

static void flush_receives(struct simhca_qp *qp)
{
	struct simhca_request *request, *next;

	list_for_each_entry_safe(request, next, &qp->receives, link) {
		request->completion.status = IB_WC_WR_FLUSH_ERR;
		simhca_complete(qp->ib.recv_cq, request);
	}
}

static int modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct simhca *hca = to_simhca(ibqp->device);
	struct simhca_qp *qp = to_qp(ibqp);

	if ((mask & IB_QP_PKEY_INDEX) && attr->pkey_index >= SIMHCA_PKEYS)
		return -EINVAL;

	spin_lock_irq(&hca->lock);
	if (mask & IB_QP_PKEY_INDEX)
		qp->pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY)
		qp->qkey = attr->qkey;
	if (mask & IB_QP_STATE)
		qp->state = attr->qp_state;
	if (qp->state == IB_QPS_ERR)
		flush_receives(qp);
	else if (qp->state == IB_QPS_RESET)
		discard_requests(ibqp);
	spin_unlock_irq(&hca->lock);
	return 0;
}

static int query_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *init)
{
	attr->qp_state = READ_ONCE(to_qp(qp)->state);
	return 0;
}

static int destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	struct simhca *hca = to_simhca(qp->device);

	spin_lock_irq(&hca->lock);
	list_del(&to_qp(qp)->link);
	discard_requests(qp);
	spin_unlock_irq(&hca->lock);
	return 0;
}

union ib_gid *simhca_find_group(struct simhca_qp *qp, const union ib_gid *gid)
{
	union ib_gid *group;

	for (group = qp->groups; group < qp->groups + SIMHCA_GROUPS; group++)
		if (!memcmp(group, gid, sizeof(*gid)))
			return group;
	return NULL;
}

/* Puts a group in the place of gid, or else in a free one. */
static int replace_group(struct ib_qp *qp, const union ib_gid *gid, const union ib_gid *with)
{
	struct simhca *hca = to_simhca(qp->device);
	union ib_gid *place;

	spin_lock_irq(&hca->lock);
	place = simhca_find_group(to_qp(qp), gid) ?: simhca_find_group(to_qp(qp), &no_group);
	if (place)
		*place = *with;
	spin_unlock_irq(&hca->lock);
	return place ? 0 : -ENOMEM;
}

static int attach_mcast(struct ib_qp *qp, union ib_gid *gid, u16 lid)
{
	return replace_group(qp, gid, gid);
}

static int detach_mcast(struct ib_qp *qp, union ib_gid *gid, u16 lid)
{
	return replace_group(qp, gid, &no_group);
}

const struct ib_device_ops simhca_queue_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	.create_qp = create_qp,
	.modify_qp = modify_qp,
	.query_qp = query_qp,
	.destroy_qp = destroy_qp,
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
	INIT_RDMA_OBJ_SIZE(ib_cq, simhca_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, simhca_qp, ib),
};

// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The port's status, and its firmware. Both belong to the program. */
#include "simhca.h"

#define FIRMWARE_TIMEOUT (5 * HZ)

static int query_device(struct ib_device *device, struct ib_device_attr *attr, struct ib_udata *udata)
{
	*attr = (struct ib_device_attr){
		.sys_image_guid = device->node_guid,
		.kernel_cap_flags = IBK_LOCAL_DMA_LKEY,
		.max_pkeys = SIMHCA_PKEYS,
		.max_mcast_grp = SIMHCA_GROUPS,
		.max_send_sge = SIMHCA_SGES,
		.max_recv_sge = SIMHCA_SGES,
		/* Only memory limits these. */
		.max_pd = U16_MAX,
		.max_ah = U16_MAX,
		.max_qp = U16_MAX,
		.max_qp_wr = U16_MAX,
		.max_cq = U16_MAX,
		.max_cqe = U16_MAX,
	};
	return 0;
}

static int get_port_immutable(struct ib_device *device, u32 port, struct ib_port_immutable *attr)
{
	attr->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	attr->max_mad_size = IB_MGMT_MAD_SIZE;
	attr->pkey_tbl_len = SIMHCA_PKEYS;
	attr->gid_tbl_len = 1;
	return 0;
}

static int query_port(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	struct simhca *hca = to_simhca(device);

	spin_lock_irq(&hca->lock);
	*attr = (struct ib_port_attr){
		.state = hca->status.state,
		.phys_state = hca->status.physical_state,
		.lid = hca->status.lid,
		.lmc = hca->status.lmc,
		.sm_lid = hca->status.sm_lid,
		.sm_sl = hca->status.sm_sl,
		.port_cap_flags = hca->capabilities,
		.pkey_tbl_len = SIMHCA_PKEYS,
		.gid_tbl_len = 1,
		.max_mtu = IB_MTU_4096,
		.active_mtu = IB_MTU_4096,
		.active_width = IB_WIDTH_4X,
		.active_speed = IB_SPEED_EDR,
	};
	spin_unlock_irq(&hca->lock);
	return 0;
}

static int query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid)
{
	struct simhca *hca = to_simhca(device);

	spin_lock_irq(&hca->lock);
	*gid = hca->status.gid;
	spin_unlock_irq(&hca->lock);
	return 0;
}

static int query_pkey(struct ib_device *device, u32 port, u16 index, u16 *pkey)
{
	if (index >= SIMHCA_PKEYS)
		return -EINVAL;
	*pkey = READ_ONCE(to_simhca(device)->status.pkeys[index]);
	return 0;
}

/* This is how opening issm sets IsSM. */
static int modify_port(struct ib_device *device, u32 port, int mask, struct ib_port_modify *change)
{
	struct simhca_outgoing *out = simhca_compose(SIMHCA_CAPABILITIES, 0);
	struct simhca *hca = to_simhca(device);

	if (!out)
		return -ENOMEM;
	spin_lock_irq(&hca->lock);
	hca->capabilities |= change->set_port_cap_mask;
	hca->capabilities &= ~change->clr_port_cap_mask;
	out->message.value = hca->capabilities;
	simhca_emit(hca, out);
	spin_unlock_irq(&hca->lock);
	return 0;
}

int simhca_set_status(struct simhca *hca, const void *status, u32 events)
{
	struct ib_event event = { .device = &hca->ib, .element.port_num = 1 };
	int err = 0;

	mutex_lock(&hca->status_mutex);
	spin_lock_irq(&hca->lock);
	memcpy(&hca->status, status, sizeof(hca->status));
	spin_unlock_irq(&hca->lock);

	if (!hca->registered) {
		hca->ib.node_guid = hca->status.node_guid;
		err = ib_register_device(&hca->ib, "sim%d", NULL);
		hca->registered = !err;
	} else {
		for (event.event = 0; event.event <= IB_EVENT_GID_CHANGE; event.event++)
			if (events & BIT(event.event))
				ib_dispatch_event(&event);
	}
	mutex_unlock(&hca->status_mutex);
	return err;
}

static bool is_smp_request(const struct ib_mad_hdr *header)
{
	return !(header->method & IB_MGMT_METHOD_RESP) &&
	       (header->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
		header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE);
}

/* Success without a reply leaves a MAD to the kernel's agents. */
static int process_mad(struct ib_device *device, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *request, struct ib_mad *reply,
		       size_t *reply_size, u16 *reply_pkey_index)
{
	struct simhca *hca = to_simhca(device);
	struct simhca_outgoing *out;
	int verdict;

	if (!is_smp_request(&request->mad_hdr))
		return IB_MAD_RESULT_SUCCESS;
	out = simhca_compose(SIMHCA_FIRMWARE, sizeof(*request));
	if (!out)
		return IB_MAD_RESULT_FAILURE;
	memcpy(out->message.payload, request, sizeof(*request));

	mutex_lock(&hca->firmware_mutex);
	spin_lock_irq(&hca->lock);
	out->message.value = ++hca->question;
	hca->reply = reply;
	hca->verdict = IB_MAD_RESULT_FAILURE;
	simhca_emit(hca, out);
	wait_event_lock_irq_timeout(hca->changed, !hca->reply, hca->lock, FIRMWARE_TIMEOUT);
	hca->reply = NULL;
	verdict = hca->verdict;
	spin_unlock_irq(&hca->lock);
	mutex_unlock(&hca->firmware_mutex);
	return verdict;
}

void simhca_answer(struct simhca *hca, const struct simhca_message *m, size_t size)
{
	if (!hca->reply || m->value != hca->question)
		return;
	memcpy(hca->reply, m->payload, size);
	hca->reply = NULL;
	hca->verdict = IB_MAD_RESULT_SUCCESS | (size ? IB_MAD_RESULT_REPLY : 0);
	wake_up(&hca->changed);
}

const struct ib_device_ops simhca_port_ops = {
	.owner = THIS_MODULE,
	.query_device = query_device,
	.get_port_immutable = get_port_immutable,
	.query_port = query_port,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.modify_port = modify_port,
	.process_mad = process_mad,
};

// SPDX-License-Identifier: GPL-2.0 OR MIT
/* /dev/simhca: the life of an adapter, and its messages. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "simhca.h"

struct simhca_outgoing *simhca_compose(enum simhca_kind kind, size_t payload)
{
	struct simhca_outgoing *out = kzalloc(sizeof(*out) + payload, GFP_ATOMIC);

	if (out) {
		out->message.kind = kind;
		out->size = sizeof(out->message) + payload;
	}
	return out;
}

/* Takes ownership of out, and drops it if the program has fallen far behind. */
void simhca_emit(struct simhca *hca, struct simhca_outgoing *out)
{
	if (hca->unread == SIMHCA_MAX_UNREAD) {
		kfree(out);
		return;
	}
	hca->unread++;
	list_add_tail(&out->link, &hca->outgoing);
	wake_up(&hca->changed);
}

/* Never blocks: the program polls. */
static ssize_t simhca_read(struct file *file, char __user *to, size_t room, loff_t *offset)
{
	struct simhca *hca = file->private_data;
	struct simhca_outgoing *out;
	ssize_t result;

	if (room < sizeof(struct simhca_message) + SIMHCA_MAX_PAYLOAD)
		return -EINVAL;

	spin_lock_irq(&hca->lock);
	out = list_first_entry_or_null(&hca->outgoing, struct simhca_outgoing, link);
	if (out) {
		list_del(&out->link);
		hca->unread--;
	}
	spin_unlock_irq(&hca->lock);
	if (!out)
		return -EAGAIN;

	result = copy_to_user(to, &out->message, out->size) ? -EFAULT : out->size;
	kfree(out);
	return result;
}

static int act_on(struct simhca *hca, const struct simhca_message *m, size_t size)
{
	int err = 0;

	if (m->kind == SIMHCA_STATUS && size == sizeof(struct simhca_status))
		return simhca_set_status(hca, m->payload, m->value);

	spin_lock_irq(&hca->lock);
	if (m->kind == SIMHCA_PACKET && m->pkey_index < SIMHCA_PKEYS)
		simhca_receive(hca, m, size);
	else if (m->kind == SIMHCA_FIRMWARE && (size == 0 || size == sizeof(struct ib_mad)))
		simhca_answer(hca, m, size);
	else
		err = -EINVAL;
	spin_unlock_irq(&hca->lock);
	return err;
}

static ssize_t simhca_write(struct file *file, const char __user *from, size_t size, loff_t *offset)
{
	struct simhca_message *m;
	int err;

	if (size < sizeof(*m) || size > sizeof(*m) + SIMHCA_MAX_PAYLOAD)
		return -EINVAL;
	m = memdup_user(from, size);
	if (IS_ERR(m))
		return PTR_ERR(m);
	err = act_on(file->private_data, m, size - sizeof(*m));
	kfree(m);
	return err ? err : size;
}

static __poll_t simhca_poll(struct file *file, poll_table *table)
{
	struct simhca *hca = file->private_data;

	poll_wait(file, &hca->changed, table);
	return READ_ONCE(hca->unread) ? EPOLLIN | EPOLLOUT : EPOLLOUT;
}

static int simhca_open(struct inode *inode, struct file *file)
{
	struct simhca *hca = ib_alloc_device(simhca, ib);

	if (!hca)
		return -ENOMEM;
	mutex_init(&hca->status_mutex);
	mutex_init(&hca->firmware_mutex);
	init_waitqueue_head(&hca->changed);
	spin_lock_init(&hca->lock);
	INIT_LIST_HEAD(&hca->qps);
	INIT_LIST_HEAD(&hca->outgoing);
	hca->last_qp = 1;

	hca->ib.node_type = RDMA_NODE_IB_CA;
	hca->ib.phys_port_cnt = 1;
	hca->ib.num_comp_vectors = 1;
	ib_set_device_ops(&hca->ib, &simhca_port_ops);
	ib_set_device_ops(&hca->ib, &simhca_queue_ops);
	ib_set_device_ops(&hca->ib, &simhca_datagram_ops);

	file->private_data = hca;
	return stream_open(inode, file);
}

static int simhca_release(struct inode *inode, struct file *file)
{
	struct simhca *hca = file->private_data;
	struct simhca_outgoing *out, *next;

	if (hca->registered)
		ib_unregister_device(&hca->ib);
	list_for_each_entry_safe(out, next, &hca->outgoing, link)
		kfree(out);
	ib_dealloc_device(&hca->ib);
	return 0;
}

static const struct file_operations simhca_file_ops = {
	.owner = THIS_MODULE,
	.open = simhca_open,
	.release = simhca_release,
	.read = simhca_read,
	.write = simhca_write,
	.poll = simhca_poll,
};

static struct miscdevice simhca_file = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "simhca",
	.fops = &simhca_file_ops,
};
module_misc_device(simhca_file);

MODULE_DESCRIPTION("An InfiniBand adapter on a simulated fabric, for tests");
MODULE_LICENSE("Dual MIT/GPL");

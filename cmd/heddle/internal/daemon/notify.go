package daemon

import (
	"errors"
	"os"

	"github.com/heddle-sm/heddle/cmd/heddle/internal/notify"
)

// receivers returns those that the settings name, by setting.
func (o *Options) receivers() (_ map[string]notify.Receiver, err error) {
	receivers := map[string]notify.Receiver{}
	manager, _ := os.Hostname() // a message is worth sending without it
	switch {
	case o.Webhook != "":
		receivers["webhook"], err = notify.NewWebhook(o.Webhook, o.WebhookSecret, manager)
	case o.WebhookSecret != "":
		err = errors.New("webhook-secret signs nothing without a webhook")
	}
	if o.Syslog != "" && err == nil {
		receivers["syslog"], err = notify.NewSyslog(o.Syslog, manager)
	}
	return receivers, err
}

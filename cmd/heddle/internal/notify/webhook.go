package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-sm/heddle/fabric"
)

const minSecretLength = 16

// A Webhook posts JSON, signed as the Standard Webhooks specification has it.
type Webhook struct {
	url     string
	secret  []byte
	manager string
	client  *http.Client
}

// NewWebhook returns a receiver for the SM on the machine of that name. Its errors repeat neither the URL nor the secret.
func NewWebhook(address, secret, manager string) (*Webhook, error) {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("webhook is not a URL that starts with http:// or https://")
	}
	w := &Webhook{url: address, secret: []byte(secret), manager: manager, client: &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if encoded, standard := strings.CutPrefix(secret, "whsec_"); standard {
		var err error
		w.secret, err = base64.StdEncoding.DecodeString(encoded)
		if err != nil {
			return nil, errors.New("webhook-secret starts with whsec_, and does not go on in base64")
		}
	}
	if len(w.secret) < minSecretLength {
		return nil, fmt.Errorf("a webhook needs a webhook-secret of at least %d bytes to sign with", minSecretLength)
	}
	return w, nil
}

type payload struct {
	Text     string    `json:"text"` // which chat services show
	Manager  string    `json:"manager"`
	Problems []problem `json:"problems"`
}

type problem struct {
	Sequence uint64    `json:"sequence"`
	Time     time.Time `json:"time"`
	Cleared  bool      `json:"cleared"`
	Kind     string    `json:"kind"`
	Severity string    `json:"severity"`
	Port     string    `json:"port,omitempty"`
	Peer     string    `json:"peer,omitempty"`
	Message  string    `json:"message"`
}

// chatEscaper keeps a node's description from being a link or a mention.
var chatEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(")

func (w *Webhook) body(events []fabric.Event) ([]byte, error) {
	p := payload{Manager: w.manager}
	var lines []string
	for _, e := range events {
		lines = append(lines, w.manager+": "+chatEscaper.Replace(summary(&e)))
		p.Problems = append(p.Problems, problem{
			e.Sequence, e.Time.UTC(), e.Kind == fabric.ProblemCleared, string(e.Problem), e.Severity().String(), e.PortName, e.PeerName, e.Message,
		})
	}
	p.Text = strings.Join(lines, "\n")
	return json.Marshal(p)
}

// Send gives each attempt at the same events the same id.
func (w *Webhook) Send(ctx context.Context, events []fabric.Event) error {
	body, err := w.body(events)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	digest := sha256.Sum256(body)
	id, now := fmt.Sprintf("msg_%x", digest[:12]), strconv.FormatInt(time.Now().Unix(), 10)
	signature := hmac.New(sha256.New, w.secret)
	fmt.Fprintf(signature, "%s.%s.%s", id, now, body)
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Webhook-Id": {id}, "Webhook-Timestamp": {now},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(signature.Sum(nil))},
	}
	response, err := w.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code/100 == 2:
		return nil
	case code/100 == 5, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		return fmt.Errorf("it answered with status %d", code)
	default:
		return fmt.Errorf("%w with status %d", errRejected, code)
	}
}

// withoutURL is for the many services whose URL is itself a secret.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

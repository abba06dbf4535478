package browser

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestSmallWindows(t *testing.T) {
	p := simulate(t, "sim")
	p.heddle.Run(t, "sim", "unplug", "leaf0001/7")
	p.heddle.Run(t, "drain", "leaf0001/10", "--reason", "to be reseated")
	p.press("#findings button", "Link lost")
	p.see("#ports", "to be reseated")
	for _, size := range [][2]int64{{1024, 640}, {720, 1100}, {375, 1100}} {
		p.do(chromedp.EmulateViewport(size[0], size[1]))
		p.await("innerWidth === %d && document.documentElement.scrollWidth <= innerWidth", size[0])
		p.await(`[...document.querySelectorAll("#attention, #node, #events")].every(e => e.scrollWidth <= e.clientWidth)`)
		p.await(apart)
		if size[0] > 700 {
			p.await(`%s?.getBoundingClientRect().height >= 11`, finder("#map .name", "leaf0004"))
		}
		p.photograph(fmt.Sprint("width-", size[0]))
	}
}

func TestTextCanBeReadInLightAndDark(t *testing.T) {
	// WCAG 2 asks that text and its ground differ in luminance by 4.5 to 1.
	const luminance = `(name => {
		const probe = document.body.appendChild(document.createElement("i"));
		probe.style.color = "var(--" + name + ")";
		const rgb = getComputedStyle(probe).color.match(/\d+/g).map(n => n / 255);
		probe.remove();
		const [r, g, b] = rgb.map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	})`
	p := simulate(t, "sim")
	for _, scheme := range []string{"light", "dark"} {
		p.prefer(scheme)
		p.await(`%s("well") > 0.5 === %t`, luminance, scheme == "light")
		ground := evaluate[float64](p, luminance+`("well")`)
		for _, ink := range []string{"text", "quiet", "chosen", "good", "warn", "bad", "drained"} {
			l := evaluate[float64](p, luminance+`("`+ink+`")`)
			if contrast := max(l, ground) / min(l, ground); contrast < 4.5 {
				t.Errorf("in %s, --%s has a contrast of %.1f", scheme, ink, contrast)
			}
		}
	}
}

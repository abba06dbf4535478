package fabric_test

import (
	"testing"

	"github.com/heddle-sm/heddle/fabric"
)

func FuzzAddressesReadBack(f *testing.F) {
	for _, text := range []string{"0x0002c90300100001", "0002:c903:0010:0001", "ff12:401b:ffff::ffff:ffff", "::ffff:1.2.3.4"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if guid, err := fabric.ParseGUID(text); err == nil {
			if again, err := fabric.ParseGUID(guid.String()); again != guid {
				t.Errorf("%v reads back as %v: %v", guid, again, err)
			}
		}
		if gid, err := fabric.ParseGID(text); err == nil {
			if again, err := fabric.ParseGID(gid.String()); again != gid {
				t.Errorf("%v reads back as %v: %v", gid, again, err)
			}
		}
	})
}

package mad

import "math/rand/v2"

// attrLoopTest is an attribute that the administration class does not define.
const attrLoopTest Attribute = 0x0777

// LoopPacket returns a packet that asks for no reply, and that whoever receives it
// by mistake ignores. Its payload is noise, so that it exercises every bit.
func LoopPacket(tid uint64) *MAD {
	m := new(MAD)
	m.Reset(ClassSubnAdm)
	m.Ask(Send, attrLoopTest, 0)
	m.SetTID(tid)
	noise := rand.NewPCG(tid, 0)
	for i := SAHeaderSize; i+8 <= Size; i += 8 {
		put64(m[i:], noise.Uint64())
	}
	return m
}

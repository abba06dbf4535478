package mad

import "testing"

// No stock tool reads these, so the places are written out: a register starts at byte 36 of its MAD, and its page at 44.
func TestModuleInfoOnLiteralBytes(t *testing.T) {
	var m MAD
	m.ModuleInfo().Select(17)
	if want := (MAD{37: 17, 38: 0x40, 43: 3}); m != want {
		t.Errorf("the request is %x", m[32:48])
	}
	m[48], m[120], m[121], m[161] = 0x30, 0xFE, 0x80, 0x10
	copy(m[64:], "Acme            MCP1650-H002E26 ")
	copy(m[104:], "MT2012VS01234567")
	info := m.ModuleInfo()
	if info.Text(ModuleVendor) != "Acme" || info.Text(ModulePart) != "MCP1650-H002E26" || info.Text(ModuleSerial) != "MT2012VS01234567" ||
		info.Celsius() != -1.5 || info.CableType() != CablePassiveCopper || !m.GeneralInfo().HasAccessRegister() {
		t.Errorf("%q, at %g °C", m[64:122], info.Celsius())
	}
}

package mad

// MellanoxPortInfo is the vendor attribute that alone tells FDR10 from QDR.
type MellanoxPortInfo Data

func (p *MellanoxPortInfo) ChangesState() bool   { return flag(p[:], 31) }
func (p *MellanoxPortInfo) FDR10Supported() bool { return flag(p[:], 63) }
func (p *MellanoxPortInfo) FDR10Enabled() bool   { return flag(p[:], 95) }
func (p *MellanoxPortInfo) FDR10Active() bool    { return flag(p[:], 127) }

func (p *MellanoxPortInfo) SetChangesState(v bool)   { setFlag(p[:], 31, v) }
func (p *MellanoxPortInfo) SetFDR10Supported(v bool) { setFlag(p[:], 63, v) }
func (p *MellanoxPortInfo) SetFDR10Enabled(v bool)   { setFlag(p[:], 95, v) }
func (p *MellanoxPortInfo) SetFDR10Active(v bool)    { setFlag(p[:], 127, v) }

// AdaptiveRoutingInfo is the vendor attribute that says whether a switch may depart from its LFT.
type AdaptiveRoutingInfo Data

func (a *AdaptiveRoutingInfo) Enabled() bool     { return flag(a[:], 31) }
func (a *AdaptiveRoutingInfo) SetEnabled(v bool) { setFlag(a[:], 31, v) }

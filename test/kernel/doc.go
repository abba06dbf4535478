// Package kernel tests Heddle on Debian's Linux, in a guest under qemu. The
// kernel's own ib_umad, RMPP, subnet administration client and IPoIB run unchanged,
// on HCAs that the simhca module stands on ports of the embedded simulator.
//
// There is one test, and it runs twice: outside, where it builds and boots the
// guest, and inside, where it tells the story. prepare.sh fetches the kernel.
package kernel

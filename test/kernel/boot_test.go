//go:build linux && amd64

package kernel

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/heddle-sm/heddle/test/peers"
)

// guestLifetime ends a guest that hangs.
const guestLifetime = 8 * time.Minute

var (
	success      = regexp.MustCompile(`(?m)^--- PASS: TestOnLinux (?s:.*)^The guest passed on Linux`)
	kernelFaults = regexp.MustCompile(`(?m)^\[ *[\d.]+\] .*(WARNING:|BUG:|Oops|Kernel panic|Call Trace:).*`)
)

func TestOnLinux(t *testing.T) {
	if os.Getenv("TEST_IN_GUEST") == "true" {
		tellStory(t)
		return
	}
	qemu := peers.Need(t, "qemu-system-x86_64", "qemu-system-x86")
	console := boot(t, qemu, preparedKernel(t))
	t.Log("the guest's console:\n" + console)
	// qemu's own status says nothing about what ran in it.
	if !success.MatchString(console) {
		t.Error("the guest did not report success")
	}
	for _, fault := range kernelFaults.FindAllString(console, -1) {
		t.Error("the kernel reported: " + fault)
	}
}

// preparedKernel returns the folder that prepare.sh fills.
func preparedKernel(t *testing.T) string {
	cache, err := os.UserCacheDir()
	if err == nil {
		cache = filepath.Join(cache, "heddle", "kernel")
		_, err = os.Stat(filepath.Join(cache, "version"))
	}
	if err != nil {
		give := t.Skipf
		if os.Getenv("CI") == "true" {
			give = t.Fatalf
		}
		give("there is no kernel for the guest (%v): apt-get install xz-utils zstd, and run test/kernel/prepare.sh", err)
	}
	return cache
}

// boot returns all that the guest printed. Its only device is a serial port.
func boot(t *testing.T, qemu, kernel string) string {
	initrd := pack(t, buildRoot(t, kernel))
	ctx, cancel := context.WithTimeout(t.Context(), guestLifetime)
	defer cancel()
	guest := exec.CommandContext(ctx, qemu,
		"-accel", "tcg", "-m", "1024", "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", filepath.Join(kernel, "vmlinux"), "-initrd", initrd,
		"-append", "console=ttyS0 loglevel=5 panic=-1 mitigations=off cryptomgr.notests")
	guest.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	console, err := guest.CombinedOutput()
	if err != nil {
		t.Errorf("qemu, which is allowed %v: %v", guestLifetime, err)
	}
	return strings.ReplaceAll(string(console), "\r", "")
}

// buildRoot returns a folder with the guest's files.
func buildRoot(t *testing.T, kernel string) string {
	root := t.TempDir()
	must(t, os.CopyFS(root, os.DirFS(filepath.Join(kernel, "root"))))
	for _, tool := range []string{"saquery", "ibtracert"} {
		installWithLibraries(t, peers.Need(t, tool, "infiniband-diags"), root)
	}
	install(t, "init.sh", filepath.Join(root, "init"))
	install(t, buildModule(t, kernel), filepath.Join(root, "modules", "simhca.ko"))
	run(t, "env", "CGO_ENABLED=0", "go", "build", "-ldflags=-s", "-o", filepath.Join(root, "bin"), "github.com/heddle-sm/heddle/cmd/heddle")
	run(t, "env", "CGO_ENABLED=0", "go", "test", "-c", "-ldflags=-s", "-o", filepath.Join(root, "bin"), ".")
	return root
}

func buildModule(t *testing.T, kernel string) string {
	peers.Need(t, "gcc", "gcc")
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("simhca")))
	run(t, peers.Need(t, "make", "make"), "-j2", "-C", filepath.Join(kernel, "headers"), "M="+dir,
		"CONFIG_DEBUG_INFO_BTF_MODULES=", "KCFLAGS=-g0 -Werror", "modules")
	return filepath.Join(dir, "simhca.ko")
}

func installWithLibraries(t *testing.T, program, root string) {
	install(t, program, filepath.Join(root, "bin", filepath.Base(program)))
	for word := range strings.FieldsSeq(run(t, "ldd", program)) {
		if filepath.IsAbs(word) {
			install(t, word, filepath.Join(root, word))
		}
	}
}

func install(t *testing.T, from, to string) {
	content, err := os.ReadFile(from)
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(to), 0o755))
	must(t, os.WriteFile(to, content, 0o755))
}

// pack returns an initramfs of root.
func pack(t *testing.T, root string) string {
	var names bytes.Buffer
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, _ fs.DirEntry, err error) error {
		names.WriteString(name + "\n")
		return err
	}))
	archive := filepath.Join(t.TempDir(), "initrd")
	cpio := exec.Command(peers.Need(t, "cpio", "cpio"), "--create", "--format=newc", "--directory", root, "--file", archive)
	cpio.Stdin = &names
	if out, err := cpio.CombinedOutput(); err != nil {
		t.Fatalf("cpio: %v\n%s", err, out)
	}
	return archive
}

func run(t *testing.T, command ...string) string {
	t.Helper()
	out, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, out)
	}
	return string(out)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package rig

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// runSealed returns an error only if the seal could not be made, so no test ran.
func runSealed(env []string) (int, error) {
	refusal, report, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer refusal.Close()
	cmd := again(append(env, envStage+"="+stageInit))
	cmd.ExtraFiles = []*os.File{report}
	attr := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS,
		Pdeathsig:  unix.SIGKILL,
	}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	cmd.SysProcAttr = attr

	runtime.LockOSThread() // Pdeathsig follows the thread, not the process
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	defer signal.Stop(signals)
	err = cmd.Start()
	_ = report.Close()
	if err != nil {
		return 0, err
	}
	go func() {
		<-signals
		_ = cmd.Process.Kill()
	}()
	why, _ := io.ReadAll(refusal)
	code, err := exitCode(cmd.Wait())
	if len(why) > 0 {
		return 0, errors.New(string(why))
	}
	return code, err
}

// runInit is the seal's first process. It reaps orphans, so that a process that
// has ended is gone; when it returns, the kernel ends all that are left.
func runInit() int {
	runtime.LockOSThread() // capabilities belong to the thread that starts the tests
	report := os.NewFile(3, "report")
	if err := furnish(); err != nil {
		fmt.Fprint(report, err)
		return 1
	}
	_ = report.Close()
	tests := again(append(os.Environ(), envStage+"="+stageTests))
	if err := tests.Start(); err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		return 1
	}
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		if pid == tests.Process.Pid {
			return status.ExitStatus()
		}
		if err != nil && !errors.Is(err, unix.EINTR) {
			return 1
		}
	}
}

func furnish() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("private mounts: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	// The tests of an ordinary user can mount nothing themselves.
	disk := filepath.Join(os.Getenv(envDir), smallDisk)
	if err := errors.Join(os.Mkdir(disk, 0o700), unix.Mount("tmpfs", disk, "tmpfs", 0, "size=4m")); err != nil {
		return fmt.Errorf("mounting a small disk: %w", err)
	}
	if err := loopbackUp(); err != nil {
		return fmt.Errorf("loopback: %w", err)
	}
	if err := showCache(); err != nil {
		return fmt.Errorf("mounting the pinned tools: %w", err)
	}
	return unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0)
}

func loopbackUp() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo)
}

// showCache mounts the pinned tools where an ordinary user can reach them,
// which under root's home it cannot. The mount exists only inside the seal.
func showCache() error {
	cache, at := os.Getenv(envCache), filepath.Join(os.Getenv(envDir), "tools")
	if _, err := os.Stat(cache); os.IsNotExist(err) {
		return nil
	}
	if err := os.Mkdir(at, 0o755); err != nil {
		return err
	}
	if err := unix.Mount(cache, at, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	return os.Setenv(envCache, at)
}

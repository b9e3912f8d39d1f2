package lane

import (
	"errors"
	"hash/crc32"
	"maps"
	"net"
	"os"
	"strconv"
	"syscall"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

// PortVar names the first port of a worktree's block in the environment.
const PortVar = "HANDOFF_PORT"

// The blocks lie below the ports that Linux, macOS and Windows give to outgoing connections.
const (
	firstPort  = 20000
	blockSize  = 20
	blockCount = 600
)

// portBlocks maps the root of each worktree to the first port of its block. One home has one for all its repositories.
type portBlocks map[string]int

// PortEnv returns the variable that gives the worktree at dir its own block of ports, which it keeps for as long as it
// exists. It returns nothing outside git, and where no block can be noted, as in a sandbox.
func PortEnv(h home.Home, dir string) []string {
	w, inGit := git.Find(dir)
	if !inGit || h.Dir == "" {
		return nil
	}
	port := readPortBlocks(h)[w.Root]
	if port == 0 {
		port = reservePorts(h, w.Root)
	}
	if port == 0 {
		return nil
	}
	return []string{PortVar + "=" + strconv.Itoa(port)}
}

func portsFile(h home.Home) string { return h.Path("ports.json") }

func readPortBlocks(h home.Home) portBlocks {
	var blocks portBlocks
	if !readJSON(portsFile(h), &blocks) || blocks == nil {
		return portBlocks{}
	}
	return blocks
}

// reservePorts returns 0 if it fails.
func reservePorts(h home.Home, root string) int {
	if os.MkdirAll(h.Dir, 0o700) != nil {
		return 0
	}
	lock, err := files.Lock(h.Path("ports.lock"))
	if err != nil {
		return 0
	}
	defer lock.Close()
	blocks := readPortBlocks(h)
	if port := blocks[root]; port != 0 {
		return port
	}
	maps.DeleteFunc(blocks, func(dir string, _ int) bool { return !files.Exists(dir) })
	blocks[root] = blocks.pick(root, isListenedOn)
	if writeJSON(files.Write, portsFile(h), blocks, 0o600) != nil {
		return 0
	}
	return blocks[root]
}

// pick returns a block that no worktree has and no program uses, or 0. The search starts at a place that depends on root,
// so that a lane which is made again gets the same ports, and two users of one machine seldom meet.
func (blocks portBlocks) pick(root string, inUse func(block int) bool) int {
	taken := map[int]bool{}
	for _, port := range blocks {
		taken[port] = true
	}
	start := int(crc32.ChecksumIEEE([]byte(root)) % blockCount)
	for i := range blockCount {
		port := firstPort + (start+i)%blockCount*blockSize
		if !taken[port] && !inUse(port) {
			return port
		}
	}
	return 0
}

// isListenedOn reports whether some program holds a port of the block.
func isListenedOn(block int) bool {
	for port := block; port < block+blockSize; port++ {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if errors.Is(err, syscall.EADDRINUSE) {
			return true
		}
		if err == nil {
			_ = listener.Close()
		}
	}
	return false
}

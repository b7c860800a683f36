package notify

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"path"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/git-discern/git-discern/internal/base/proc"
)

// sockets has what needs no further look: the job's own sockets, by their names
// or inodes, and the addresses that it has connected to.
type sockets map[string]bool

// systemServices look up names and take logs. They read no project's files.
const systemServices = `^(/var)?/run/(nscd|systemd|avahi-daemon)/|^/var/lib/sss/|^/dev/log$`

func (w *watcher) addressOf(c *call) (family uint16, rest []byte) {
	address := w.read(c, c.args[1], int(min(max(c.args[2], 2), unix.SizeofSockaddrUnix)))
	if len(address) <= 2 {
		return unix.AF_UNSPEC, nil
	}
	return binary.NativeEndian.Uint16(address), address[2:]
}

// socketName is a path, or begins with @ for an abstract socket.
func (w *watcher) socketName(c *call, address []byte) string {
	if address[0] == 0 {
		return "@" + strings.Trim(string(address), "\x00")
	}
	name, _, _ := bytes.Cut(address, []byte{0})
	if name[0] == '/' {
		return path.Clean(string(name))
	}
	return path.Join(w.folderOf(c, here), string(name))
}

func (w *watcher) noteBind(c *call) {
	if family, address := w.addressOf(c); family == unix.AF_UNIX {
		w.sockets[w.socketName(c, address)] = true
	}
}

func (w *watcher) noteListen(c *call) {
	if inode, err := os.Readlink(c.descriptor(0)); err == nil {
		w.sockets[inode] = true
	}
}

func (w *watcher) noteConnect(c *call) {
	switch family, address := w.addressOf(c); {
	case family == unix.AF_UNIX:
		if name := w.socketName(c, address); !w.sockets[name] && isListening(c, name) {
			w.sockets[name] = true
			if isSystem, _ := regexp.MatchString(systemServices, name); !isSystem {
				w.miss("it talked to a daemon at " + name)
			}
		}
	case family == unix.AF_INET && len(address) >= 6:
		w.noteTCP(c, address[2:6], binary.BigEndian.Uint16(address))
	case family == unix.AF_INET6 && len(address) >= 22:
		w.noteTCP(c, address[6:22], binary.BigEndian.Uint16(address))
	}
}

func isListening(c *call, name string) bool {
	if name[0] == '@' {
		table, _ := os.ReadFile(c.inProc("net/unix"))
		return bytes.Contains(table, []byte(" "+name))
	}
	_, err := os.Stat(name)
	return err == nil
}

func (w *watcher) noteTCP(c *call, ip []byte, port uint16) {
	host, _ := netip.AddrFromSlice(ip)
	host = host.Unmap()
	peer, protocol := netip.AddrPortFrom(host, port).String(), make([]byte, 32)
	_, _ = unix.Getxattr(c.descriptor(0), "system.sockprotoname", protocol)
	if w.sockets[peer] || bytes.HasPrefix(protocol, []byte("UDP")) {
		return
	}
	if !host.IsLoopback() && !host.IsUnspecified() {
		w.sockets[peer] = true
		w.miss("it talked to " + peer)
	} else if listener := listenerOn(c, port); listener != "" {
		if w.sockets[peer] = true; !w.sockets[listener] {
			w.miss("it talked to a daemon at " + peer)
		}
	}
}

// listenerOn names the socket that listens on a port as /proc/PID/fd does, or is "".
func listenerOn(c *call, port uint16) string {
	const local, state, inode, listening = 1, 3, 9, "0A"
	suffix := fmt.Sprintf(":%04X", port)
	for _, name := range []string{"net/tcp", "net/tcp6"} {
		table, _ := os.ReadFile(c.inProc(name))
		for line := range strings.Lines(string(table)) {
			if fields := strings.Fields(line); len(fields) > inode && fields[state] == listening && strings.HasSuffix(fields[local], suffix) {
				return "socket:[" + fields[inode] + "]"
			}
		}
	}
	return ""
}

func (w *watcher) noteSession(c *call) { w.sessions[w.groupOf(c)] = startTime(w.groupOf(c)) }

// startTime tells a process from a later one with the same id. It is "" if there is none.
func startTime(pid int) string {
	const afterName = 19
	stat, _ := os.ReadFile(fmt.Sprint("/proc/", pid, "/stat"))
	if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > afterName {
		return fields[afterName]
	}
	return ""
}

// endDaemons must be called while calls are still answered, so that they can clear up.
func (w *watcher) endDaemons() {
	var ids []int
	w.mu.Lock()
	for id, started := range w.sessions {
		if now := startTime(id); id > 0 && (now == "" || now == started) {
			ids = append(ids, id)
		}
	}
	w.mu.Unlock()
	if len(ids) > 0 && proc.EndSessions(ids...) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.miss("it started a daemon, which had to be ended with it")
	}
}

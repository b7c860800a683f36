package trace

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A socketHandler notes a call on a socket. What it returns, if anything, is called with the call's error.
type socketHandler func(c *call) (atReturn func(unix.Errno))

// socketCalls are those that stop for the tracer.
var socketCalls = sync.OnceValue(func() map[int]socketHandler {
	return map[int]socketHandler{
		unix.SYS_BIND:     binds,
		unix.SYS_LISTEN:   listens,
		unix.SYS_CONNECT:  func(c *call) func(unix.Errno) { return c.noteContact(c.args[1], c.args[2]) },
		unix.SYS_SENDTO:   func(c *call) func(unix.Errno) { return c.noteContact(c.args[4], c.args[5]) },
		unix.SYS_SENDMSG:  func(c *call) func(unix.Errno) { return c.noteMessages(1) },
		unix.SYS_SENDMMSG: func(c *call) func(unix.Errno) { return c.noteMessages(c.args[2] & math.MaxUint32) },
	}
})

// systemServices begin the names of sockets that look up names or take logs. They read no project's files.
var systemServices = []string{
	"/run/nscd/", "/var/run/nscd/", "/run/systemd/journal/", "/run/systemd/userdb/", "/run/systemd/resolve/",
	"/run/avahi-daemon/", "/var/lib/sss/", "/run/nslcd/", "/dev/log", "@userdb-",
}

// sockets is what a job has to do with servers.
type sockets struct {
	// own has the names that the job has bound, its ports, and its sockets as /proc/ID/fd names them.
	own     map[string]bool
	servers map[string]bool
}

func newSockets() sockets { return sockets{own: map[string]bool{}, servers: map[string]bool{}} }

func (s sockets) add(server string) {
	const mostServers = 100
	if len(s.servers) < mostServers {
		s.servers[server] = true
	}
}

func (s sockets) list() []string { return slices.Sorted(maps.Keys(s.servers)) }

func (c *call) address(at, size uint64) (family uint16, rest []byte) {
	const familySize = 2
	if size = min(size&math.MaxUint32, unix.SizeofSockaddrUnix); at == 0 || size <= familySize {
		return unix.AF_UNSPEC, nil
	}
	address := c.read(at, make([]byte, size))
	if len(address) <= familySize {
		return unix.AF_UNSPEC, nil
	}
	return binary.NativeEndian.Uint16(address), address[familySize:]
}

// unixSocket returns a path, or a name that begins with @ and has no place.
func (c *call) unixSocket(address []byte) (string, place) {
	if address[0] == 0 {
		return "@" + strings.Trim(string(address), "\x00"), place{}
	}
	name := unix.ByteSliceToString(address)
	if p := c.find(c.absolute(here, name), true); p.entry != nil {
		return p.path(), p
	}
	return name, place{}
}

// ownSocket notes that the socket in the first argument is the job's, and returns its name.
func (c *call) ownSocket() string {
	socket, err := os.Readlink(c.descriptor(0))
	if err == nil {
		c.sockets.own[socket] = true
	}
	return socket
}

func listens(c *call) func(unix.Errno) {
	c.ownSocket()
	return nil
}

func binds(c *call) func(unix.Errno) {
	family, address := c.address(c.args[1], c.args[2])
	if family != unix.AF_UNIX {
		c.ownSocket()
		return nil
	}
	name, p := c.unixSocket(address)
	c.create(p)
	return func(err unix.Errno) {
		if err == 0 {
			c.sockets.own[name] = true
		}
	}
}

// noteMessages takes the addresses from an array of mmsghdr, or from one msghdr.
func (c *call) noteMessages(count uint64) func(unix.Errno) {
	const headerSize, mostMessages = 64, 1024
	var all []func(unix.Errno)
	for i := range min(count, mostMessages) {
		name := c.read(c.args[1]+i*headerSize, make([]byte, 16))
		if len(name) < 16 {
			break
		}
		order := binary.NativeEndian
		if atReturn := c.noteContact(order.Uint64(name), order.Uint64(name[8:])); atReturn != nil {
			all = append(all, atReturn)
		}
	}
	if all == nil {
		return nil
	}
	return func(err unix.Errno) {
		for _, atReturn := range all {
			atReturn(err)
		}
	}
}

// noteContact notes a call that connects or sends to an address.
func (c *call) noteContact(at, size uint64) func(unix.Errno) {
	switch family, address := c.address(at, size); {
	case family == unix.AF_UNIX:
		return c.contactUnix(address)
	case family == unix.AF_INET && len(address) >= 6:
		return c.contactPort(address[2:6], binary.BigEndian.Uint16(address))
	case family == unix.AF_INET6 && len(address) >= 22:
		return c.contactPort(address[6:22], binary.BigEndian.Uint16(address))
	case family == unix.AF_VSOCK:
		c.sockets.add("a vsock address")
	}
	return nil
}

func (c *call) contactUnix(address []byte) func(unix.Errno) {
	name, p := c.unixSocket(address)
	if slices.ContainsFunc(systemServices, func(start string) bool { return strings.HasPrefix(name, start) }) {
		return nil
	}
	c.use(p, Probed)
	if c.sockets.own[name] || c.sockets.servers[name] {
		return nil
	}
	return func(err unix.Errno) {
		// The job may have bound the socket under another name, and moved it into place.
		wasMade := p.entry != nil && p.lastWrite == Created
		isOwn := c.sockets.own[name] || wasMade
		if err == 0 && !isOwn {
			c.sockets.add(name)
		}
	}
}

func (c *call) contactPort(ip []byte, number uint16) func(unix.Errno) {
	const nameService = 53
	host, _ := netip.AddrFromSlice(ip)
	p := port{address: netip.AddrPortFrom(host.Unmap(), number), protocol: c.protocol(), caller: c.id}
	key := fmt.Sprint(p.protocol, p.address)
	switch {
	case number == 0, number == nameService, c.sockets.own[key], c.sockets.servers[p.address.String()]:
		return nil
	}
	// An answer to a datagram goes to a port that no bind has named.
	socket := c.ownSocket()
	isLocal := isLocal(p.address.Addr())
	// The job's server may close as soon as it has the connection, so it is looked for before the call too.
	if isLocal && c.ownsAll(p.sockets()) {
		c.sockets.own[key] = true
		return nil
	}
	return func(err unix.Errno) {
		if !slices.Contains([]unix.Errno{0, unix.EINPROGRESS, unix.EINTR, restartIfAsked}, err) {
			return
		}
		if isLocal {
			table := p.sockets()
			// A port that a firewall forwards to a container has no listener.
			isAnswered := len(table.receivers) > 0 || table.connected[socket]
			if c.ownsAll(table) || !isAnswered {
				return
			}
		}
		c.sockets.add(p.address.String())
	}
}

func (c *call) ownsAll(table socketTable) bool {
	isForeign := func(socket string) bool { return !c.sockets.own[socket] }
	return len(table.receivers) > 0 && !slices.ContainsFunc(table.receivers, isForeign)
}

func (c *call) protocol() string {
	name := make([]byte, 32)
	_, _ = unix.Getxattr(c.descriptor(0), "system.sockprotoname", name)
	if strings.HasPrefix(string(name), "UDP") {
		return "udp"
	}
	return "tcp"
}

// isLocal reports whether an address is one of this machine's, which only those can be bound.
func isLocal(host netip.Addr) bool {
	if host.IsLoopback() || host.IsUnspecified() {
		return true
	}
	family, address := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: host.As16()})
	if host.Is4() {
		family, address = unix.AF_INET, &unix.SockaddrInet4{Addr: host.As4()}
	}
	socket, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(socket)
	return !host.IsMulticast() && unix.Bind(socket, address) == nil
}

// A port is one of this machine's, in the network namespace of the caller.
type port struct {
	address  netip.AddrPort
	protocol string
	caller   int
}

// A socketTable names sockets as /proc/ID/fd does.
type socketTable struct {
	// receivers listen on a port, or are bound to it for datagrams.
	receivers []string
	// connected are streams to it.
	connected map[string]bool
}

func (p port) sockets() socketTable {
	const local, remote, state, inode, listening = 1, 2, 3, 9, "0A"
	table, suffix := socketTable{connected: map[string]bool{}}, fmt.Sprintf(":%04X", p.address.Port())
	for _, name := range []string{p.protocol, p.protocol + "6"} {
		text, _ := os.ReadFile(inProc(p.caller, "net/"+name))
		for line := range strings.Lines(string(text)) {
			if !strings.Contains(line, suffix) {
				continue
			}
			fields := strings.Fields(line)
			if len(fields) <= inode {
				continue
			}
			socket := "socket:[" + fields[inode] + "]"
			switch receives := p.protocol == "udp" || fields[state] == listening; {
			case receives && strings.HasSuffix(fields[local], suffix):
				table.receivers = append(table.receivers, socket)
			case !receives && strings.HasSuffix(fields[remote], suffix):
				table.connected[socket] = true
			}
		}
	}
	return table
}

package trace

import (
	"io"
	"net"
	"slices"
	"strings"
	"testing"
)

func init() {
	programs["dial"] = func(args []string) error {
		dial(args[0], args[1])
		return nil
	}
	programs["send"] = func(args []string) error {
		socket, err := net.ListenPacket("udp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		address, _ := net.ResolveUDPAddr("udp", args[0])
		_, _, err = socket.(*net.UDPConn).WriteMsgUDP([]byte("x"), nil, address)
		return err
	}
	// This is how a program finds out whether its server runs already.
	programs["serve"] = func(args []string) error {
		if server, address, err := serve(args[0], args[1]); err == nil {
			defer server.Close()
			args[1] = address
		}
		dial(args[0], args[1])
		return nil
	}
}

func dial(network, address string) {
	//nolint:gosec // The server is the test's own.
	if connection, err := net.Dial(network, address); err == nil {
		_, _ = connection.Write([]byte("x"))
	}
}

func serve(network, address string) (_ io.Closer, bound string, _ error) {
	if network == "udp" {
		server, err := net.ListenPacket(network, address)
		if err != nil {
			return nil, "", err
		}
		return server, server.LocalAddr().String(), nil
	}
	server, err := net.Listen(network, address)
	if err != nil {
		return nil, "", err
	}
	return server, server.Addr().String(), nil
}

func TestOnlyAnothersServerCounts(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	expect := func(script string, want ...string) {
		t.Helper()
		if got := s.watch(`"$SELF" ` + script).Servers; !slices.Equal(got, want) {
			t.Errorf("%s: %q", script, got)
		}
	}
	for _, each := range []string{"tcp 127.0.0.1:0", "udp 127.0.0.1:0", "unix " + s.dir + "/s", "unix @" + s.dir} {
		expect("serve " + each)
		network, address, _ := strings.Cut(each, " ")
		server, address, err := serve(network, address)
		if err != nil {
			t.Fatal(err)
		}
		expect("dial "+network+" "+address, address)
		expect("serve "+network+" "+address, address)
		if network == "udp" {
			expect("send "+address, address)
		}
		_ = server.Close()
		expect("dial " + network + " " + address)
	}
}

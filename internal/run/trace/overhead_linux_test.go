package trace

import (
	"os"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

func init() {
	programs["stat"] = func(args []string) error {
		calls, _ := strconv.Atoi(args[0])
		paths, _ := strconv.Atoi(args[1])
		dir, err := os.Getwd()
		for i := range calls {
			name := "/node_modules/package-" + strconv.Itoa(i%paths/10) + "/lib/module-" + strconv.Itoa(i%10) + ".js"
			_ = unix.Stat(dir+name, new(unix.Stat_t))
		}
		return err
	}
}

func BenchmarkOverhead(b *testing.B) {
	for name, script := range map[string]string{
		"no-op":         `:`,
		"10000 stats":   `"$SELF" stat 10000 1000`,
		"100 processes": `i=0; while [ $i -lt 100 ]; do /bin/true; i=$((i + 1)); done`,
		"1000 writes":   `i=0; while [ $i -lt 1000 ]; do echo >$i; i=$((i + 1)); done`,
	} {
		b.Run(name+"/plain", func(b *testing.B) {
			for s := newSite(b, ""); b.Loop(); {
				s.plain(script)
			}
		})
		b.Run(name+"/watched", func(b *testing.B) {
			for s := newSite(b, ""); b.Loop(); {
				s.watch(script)
			}
		})
	}
}

func BenchmarkAMillionCalls(b *testing.B) {
	for s := newSite(b, ""); b.Loop(); {
		s.watch(`"$SELF" stat 1000000 100000`)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "MB")
}

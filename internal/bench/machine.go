package bench

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// memoryMiB reads VmRSS or VmHWM of the process that holds the four services. Off Linux it is 0.
func (s *stack) memoryMiB(field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	_, value, _ := strings.Cut(string(status), field+":")
	var kiB float64
	_, _ = fmt.Sscan(value, &kiB)
	return kiB / 1024
}

// machineCPU is how long all cores together have been busy, whoever for. Off Linux it is 0.
func machineCPU() time.Duration {
	const tick = 10 * time.Millisecond
	stat, _ := os.ReadFile("/proc/stat")
	var user, nice, system, idle, ioWait, interrupts, softInterrupts int64
	_, _ = fmt.Sscanf(string(stat), "cpu %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &ioWait, &interrupts, &softInterrupts)
	return time.Duration(user+nice+system+interrupts+softInterrupts) * tick
}

package bench

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// What this file reads is in /proc, so off Linux it is all 0.

// memoryMiB returns the resident size of the process that holds the four services, now and at most.
func (s *stack) memoryMiB() (now, peak float64) {
	process, _ := procfs.NewProc(s.process.Process.Pid)
	status, _ := process.NewStatus()
	return float64(status.VmRSS) / (1 << 20), float64(status.VmHWM) / (1 << 20)
}

// CPU says who used the processor. Machine counts everything, and so the containers too.
type CPU struct {
	Machine    float64 `json:"machine"`
	Services   float64 `json:"services"`
	Postgres   float64 `json:"postgres"`
	Validators float64 `json:"validators,omitzero"`
	Driver     float64 `json:"driver"`
}

// cpuSeconds returns what has been used so far.
func (s *stack) cpuSeconds() (used CPU) {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return used
	}
	machine, _ := fs.Stat()
	used.Machine = machine.CPUTotal.User + machine.CPUTotal.Nice + machine.CPUTotal.System + machine.CPUTotal.IRQ +
		machine.CPUTotal.SoftIRQ

	pidFile, _ := os.ReadFile(filepath.Join(s.dir, "postgres", "data", "postmaster.pid"))
	firstLine, _, _ := strings.Cut(string(pidFile), "\n")
	postmaster, _ := strconv.Atoi(firstLine)
	processes, _ := fs.AllProcs()
	for _, process := range processes {
		switch stat, err := process.Stat(); {
		case err != nil:
		case stat.PID == os.Getpid():
			used.Driver = stat.CPUTime()
		case stat.PID == s.process.Process.Pid:
			used.Services = stat.CPUTime()
		case stat.PID == postmaster || stat.PPID == postmaster:
			// with backends that have ended
			stat.UTime, stat.STime = stat.UTime+uint(stat.CUTime), stat.STime+uint(stat.CSTime)
			used.Postgres += stat.CPUTime()
		case stat.PPID == s.process.Process.Pid:
			used.Validators += stat.CPUTime()
		}
	}
	return used
}

// microsEach divides what was used since before among transfers.
func (c CPU) microsEach(before CPU, transfers int) CPU {
	each := func(now, then float64) float64 { return float64(int((now - then) * 1e6 / float64(transfers))) }
	return CPU{
		Machine: each(c.Machine, before.Machine), Services: each(c.Services, before.Services),
		Postgres:   each(c.Postgres, before.Postgres),
		Validators: each(c.Validators, before.Validators), Driver: each(c.Driver, before.Driver),
	}
}

// Package service has launchd or systemd keep the courier running.
package service

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
)

const (
	// label must not hold "handoff": an older tool's installer deletes every launchd agent whose label does.
	label = "local.agent-mail.courier"
	unit  = "handoff-courier.service"
)

// Job is a program to keep running.
type Job struct {
	Argv, Env []string
	Log       string
}

// Manager is the user's service manager.
type Manager struct {
	env     proc.Env
	launchd bool
}

// Current returns this system's manager.
func Current(env proc.Env) Manager {
	_, err := env.Find("launchctl")
	return Manager{env: env, launchd: err == nil || runtime.GOOS == "darwin"}
}

// File is where our unit belongs.
func (m Manager) File() string {
	if m.launchd {
		return filepath.Join(m.env.Get("HOME"), "Library", "LaunchAgents", label+".plist")
	}
	return filepath.Join(cmp.Or(m.env.Get("XDG_CONFIG_HOME"), filepath.Join(m.env.Get("HOME"), ".config")), "systemd", "user", unit)
}

// Unit renders that file. The job is restarted only after a failure, since a courier that finds another ends by itself.
func (m Manager) Unit(job Job) string {
	if m.launchd {
		return plist(job)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`)
	words := func(all []string) (line string) {
		for _, word := range all {
			line += ` "` + quote.Replace(word) + `"`
		}
		return line[1:]
	}
	return fmt.Sprintf(`[Unit]
Description=handoff courier, which rings idle coding agents
ConditionFileIsExecutable=%s

[Service]
ExecStart=%s
Environment=%s
StandardError=append:%s
Restart=on-failure
KillMode=process

[Install]
WantedBy=default.target
`, strings.ReplaceAll(job.Argv[0], "%", "%%"), words(job.Argv), words(job.Env), strings.ReplaceAll(job.Log, "%", "%%"))
}

func plist(job Job) string {
	var args, env strings.Builder
	for _, arg := range job.Argv {
		fmt.Fprintf(&args, "\t\t<string>%s</string>\n", html.EscapeString(arg))
	}
	for _, variable := range job.Env {
		name, value, _ := strings.Cut(html.EscapeString(variable), "=")
		fmt.Fprintf(&env, "\t\t<key>%s</key><string>%s</string>\n", name, value)
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>StandardErrorPath</key><string>%s</string>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`, label, &args, &env, html.EscapeString(job.Log))
}

func domain() string { return fmt.Sprint("gui/", os.Getuid()) }

func (m Manager) run(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	argv := append([]string{"systemctl", "--user"}, args...)
	if m.launchd {
		argv = append([]string{"launchctl"}, args...)
	}
	if out, err := proc.Output(ctx, "", m.env, argv...); err != nil {
		return fault.Refuse("%s failed: %s", strings.Join(argv, " "), cmp.Or(strings.TrimSpace(out), err.Error())).
			WithHint("run this in a login session, or do without a service: any handoff command starts the courier")
	}
	return nil
}

// Running reports whether the manager has our job.
func (m Manager) Running(ctx context.Context) bool {
	if m.launchd {
		return m.run(ctx, "print", domain()+"/"+label) == nil
	}
	return m.run(ctx, "is-active", "--quiet", unit) == nil
}

// Start has the manager read our file afresh, and run the job now and at every login.
func (m Manager) Start(ctx context.Context) error {
	steps := [][]string{{"daemon-reload"}, {"enable", unit}, {"restart", unit}}
	if m.launchd {
		if err := m.Stop(ctx); err != nil {
			return err
		}
		steps = [][]string{{"enable", domain() + "/" + label}, {"bootstrap", domain(), m.File()}}
	}
	for _, step := range steps {
		if err := m.run(ctx, step...); err != nil {
			return err
		}
	}
	return nil
}

// Stop ends our job, and no other.
func (m Manager) Stop(ctx context.Context) error {
	if !m.launchd {
		return m.run(ctx, "disable", "--now", unit)
	}
	if !m.Running(ctx) {
		return nil
	}
	// bootout returns before the job is gone, and may call that a failure.
	err := m.run(ctx, "bootout", domain()+"/"+label)
	for range 100 {
		if !m.Running(ctx) || watch.Pause(ctx, 100*time.Millisecond) != nil {
			return ctx.Err()
		}
	}
	if err != nil {
		return err
	}
	return fault.Refuse("launchd still runs %s", label).WithHint("run this again in a moment")
}

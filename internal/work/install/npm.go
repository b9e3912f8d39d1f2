package install

import (
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
)

// npmPackage is the package with the script that npm puts on PATH. The program is in one named npmPackage-OS-CPU,
// which npm installs inside the first as its dependency, or beside it from a tarball.
const npmPackage = "handoff-agents"

// npmInstall is an installation by npm.
type npmInstall struct {
	script   string   // the script that starts the program
	packages []string // the packages to name to `npm uninstall`
}

// findNpmInstall reports whether npm has installed the program at this path, and how.
func findNpmInstall(program string) (npmInstall, bool) {
	platform := filepath.Dir(filepath.Dir(files.Real(program)))
	modules := filepath.Dir(platform)
	if filepath.Base(modules) != "node_modules" || !strings.HasPrefix(filepath.Base(platform), npmPackage+"-") {
		return npmInstall{}, false
	}
	if outer := filepath.Dir(modules); filepath.Base(outer) == npmPackage {
		return npmInstall{script: filepath.Join(outer, "bin", "handoff"), packages: []string{npmPackage}}, true
	}
	script := filepath.Join(modules, npmPackage, "bin", "handoff")
	return npmInstall{script: script, packages: []string{npmPackage, filepath.Base(platform)}}, true
}

// NpmPackages names the npm packages that hold this program. There are none if it was installed in another way.
func (m Machine) NpmPackages() []string {
	npm, _ := findNpmInstall(m.Handoff)
	return npm.packages
}

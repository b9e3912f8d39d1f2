package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// usageError turns cobra's complaint about flags or arguments into an ordinary sentence with the next step.
func usageError(cmd *cobra.Command, err error) error {
	refusal := fault.Refuse("%s", describeMisuse(cmd, err))
	if meant := meantFlag(cmd, err); meant != "" {
		return refusal.WithHint("did you mean --%s?", meant)
	}
	if !cmd.HasParent() {
		return refusal.WithHint("run `handoff --help`")
	}
	return refusal.WithHint("the usage is `%s %s`; see examples with `%s --help`", cmd.Parent().CommandPath(), cmd.Use, cmd.CommandPath())
}

// meantFlag returns the flag that an unknown one is close to, or "".
func meantFlag(cmd *cobra.Command, err error) string {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return ""
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return plain.Nearest(unknown.GetSpecifiedName(), names)
}

func describeMisuse(cmd *cobra.Command, err error) string {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() != "" {
		return "unknown flag: -" + unknown.GetSpecifiedName()
	}
	if empty, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return "--" + empty.GetFlag().Name + " needs a value"
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return describeInvalidValue(invalid)
	}
	// Cobra's own errors have no types, so they are known by their words.
	text := err.Error()
	hasUnexpectedWord := strings.HasPrefix(text, "unknown command") && !cmd.HasSubCommands()
	if hasUnexpectedWord || strings.Contains(text, " arg(s)") {
		return describeArgumentCount(cmd)
	}
	for _, rule := range []struct{ pattern, joiner, sentence string }{
		{`if any flags in the group .* \[(.*)\] were all set`, " and ", "%s cannot be used together"},
		{`if any flags in the group \[(.*)\] are set they must all be set.*`, " and ", "%s must be used together"},
		{`at least one of the flags in the group \[(.*)\] is required`, " or ", "this command needs %s"},
		{`required flag\(s\) (.*) not set`, " and ", "this command needs %s"},
	} {
		if match := regexp.MustCompile(rule.pattern).FindStringSubmatch(text); match != nil {
			flags := regexp.MustCompile(`[\w-]+`).FindAllString(match[1], -1)
			text = strings.Replace(text, match[0], fmt.Sprintf(rule.sentence, "--"+strings.Join(flags, rule.joiner+"--")), 1)
		}
	}
	return text
}

func describeInvalidValue(invalid *pflag.InvalidValueError) string {
	flag := invalid.GetFlag()
	advice := invalid.Unwrap().Error()
	switch flag.Value.Type() {
	case "int", "int64", "uint":
		advice = "write a whole number"
	case "bool":
		advice = "write true or false, or the flag alone"
	}
	return fmt.Sprintf("--%s cannot be %q: %s", flag.Name, plain.Line(invalid.GetValue(), 80), advice)
}

// describeArgumentCount names the first argument that is one too many, or says that some are missing.
func describeArgumentCount(cmd *cobra.Command) string {
	args := cmd.Flags().Args()
	for count := len(args) - 1; count >= 0; count-- {
		if cmd.ValidateArgs(args[:count]) == nil {
			return fmt.Sprintf("`%s` does not expect the argument %q", cmd.CommandPath(), plain.Line(args[count], 80))
		}
	}
	return fmt.Sprintf("`%s` is missing an argument", cmd.CommandPath())
}

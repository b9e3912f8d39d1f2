package client

// SkillLister is a Client that cannot load skills for one session alone, and so is told where they are.
type SkillLister interface {
	// SkillList returns those words, or "" if the session was given no skills.
	SkillList(s Session) string
}

package tasks

// plannerName is the name of the agent that drafts a plan.
const plannerName = "planner"

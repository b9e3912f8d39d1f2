package op

func decisionRows() []Row {
	return []Row{}
}

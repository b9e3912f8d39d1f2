package op

func briefRows() []Row {
	return []Row{}
}

package op

func teamRows() []Row {
	return []Row{}
}

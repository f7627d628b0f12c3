package policy

import (
	"slices"

	"github.com/cairn/cairn/host/internal/textfile"
)

var (
	errInMask  = refusal("masks a secret there; change only text before it or only text after it")
	errUnmasks = refusal("masks a secret that this would uncover or remove")
)

// Edit replaces text as [textfile.Replace] does, in a file's true bytes. It matches against the masked ones, so
// its answer tells nothing of a secret, and it leaves every secret in place and masked.
func (p *Policy) Edit(file []byte, from, to string, all bool, maxSize int) (edited []byte, edit textfile.Edit, err error) {
	before := p.Mask(file)
	if before.Refused {
		return nil, edit, errRefused
	}
	if edit, err = textfile.Replace(before.Masked, from, to, all); err != nil {
		return nil, edit, err
	}
	moved, splices, shift := make([]Span, 0, len(before.Spans)), edit.Splices, 0
	for _, secret := range before.Spans {
		for ; len(splices) > 0 && splices[0].End <= secret.Start; splices = splices[1:] {
			shift += len(splices[0].Text) - (splices[0].End - splices[0].Start)
		}
		if len(splices) > 0 && splices[0].Start < secret.End {
			return nil, edit, errInMask
		}
		moved = append(moved, Span{secret.Start + shift, secret.End + shift})
	}
	if edited, err = edit.Apply(file, maxSize); err != nil || len(moved) == 0 {
		return edited, edit, err
	}
	after := p.Mask(edited).Spans
	for _, secret := range moved {
		// Exactly, since a mask that could grow would let its context be swapped for one that ends inside it.
		if i, found := slices.BinarySearchFunc(after, secret.Start, func(s Span, start int) int { return s.Start - start }); !found || after[i] != secret {
			return nil, edit, errUnmasks
		}
	}
	return edited, edit, nil
}

// KeepsSecrets returns an error unless each secret of one file is in another too, and masked.
func (p *Policy) KeepsSecrets(before, after []byte) error {
	kept := map[string]int{}
	for _, s := range p.Mask(after).Spans {
		kept[string(after[s.Start:s.End])]++
	}
	for _, s := range p.Mask(before).Spans {
		secret := string(before[s.Start:s.End])
		if kept[secret]--; kept[secret] < 0 {
			return errUnmasks
		}
	}
	return nil
}

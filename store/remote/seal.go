package remote

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"golang.org/x/crypto/chacha20poly1305"
)

func random(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // it cannot fail
	return b
}

// A sealer binds bytes to where they are: with a key by XChaCha20-Poly1305, and otherwise by a checksum.
type sealer struct {
	aead  cipher.AEAD // nil without a key
	names []byte
}

func newSealer(key []byte, id string) (s sealer, err error) {
	if key == nil {
		return s, nil
	}
	keys, err := hkdf.Key(sha256.New, key, []byte(id), "cairn remote 1", 2*keySize)
	if err == nil {
		s.names = keys[keySize:]
		s.aead, err = chacha20poly1305.NewX(keys[:keySize])
	}
	return s, err
}

func (s sealer) nameKey(name string) string {
	mac := hmac.New(sha256.New, s.names)
	mac.Write([]byte(name))
	return fmt.Sprintf("%s/%.16x", namesDir, mac.Sum(nil))
}

func where(key string, offset int) []byte {
	return binary.BigEndian.AppendUint64([]byte(key), uint64(offset))
}

func checksum(at, plain []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(at), crc32.IEEETable, plain)
}

// seal appends to an object that will have that key.
func (s sealer) seal(object []byte, key string, plain []byte) []byte {
	at := where(key, len(object))
	if s.aead == nil {
		return binary.BigEndian.AppendUint32(append(object, plain...), checksum(at, plain))
	}
	nonce := random(s.aead.NonceSize())
	return s.aead.Seal(append(object, nonce...), nonce, plain, at)
}

var errSeal = errors.New("it is not as it was written")

// open may return a part of sealed.
func (s sealer) open(sealed []byte, key string, offset int) ([]byte, error) {
	at := where(key, offset)
	if n := len(sealed) - crc32.Size; s.aead == nil && n >= 0 && binary.BigEndian.Uint32(sealed[n:]) == checksum(at, sealed[:n]) {
		return sealed[:n], nil
	} else if s.aead != nil && len(sealed) >= s.aead.NonceSize() {
		if plain, err := s.aead.Open(nil, sealed[:s.aead.NonceSize()], sealed[s.aead.NonceSize():], at); err == nil {
			return plain, nil
		}
	}
	return nil, errSeal
}

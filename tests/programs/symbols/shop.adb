procedure Shop is
   function Rank (Price : Integer) return Integer is (Price * 7 / 9);
   Total : Integer := 0 with Volatile;
begin
   Total := Rank (Total);
end Shop;
